import type { ToolCall } from "../types/events.js";

type McpTool = NonNullable<ToolCall["mcp"]>;

/** Engines replace the characters that a model's tool name cannot have, each in its own way. */
const flattened = (name: string) => name.replace(/[^a-z\d]/gi, "_");

/** The server is the longest of the session's that fits. One from the engine's own settings ends at the first separator. */
export function splitMcpName(
  name: string,
  separator: string,
  servers: readonly string[],
): McpTool | undefined {
  const fitting = servers.filter(
    (server) => flattened(name).startsWith(flattened(server)) && name.startsWith(separator, server.length),
  );
  const exact = (server: string) => Number(name.startsWith(server));
  const [known] = fitting.sort((a, b) => b.length - a.length || exact(b) - exact(a));
  const end = known?.length ?? name.indexOf(separator);
  const tool = name.slice(end + separator.length);
  return end > 0 && tool ? { server: known ?? name.slice(0, end), tool } : undefined;
}

/** The tool that a dialect has found, or else the one that the usual name `mcp__SERVER__TOOL` gives. */
export function mcpToolOf(
  { mcp, name, title, kind, input }: ToolCall,
  servers: readonly string[],
): McpTool | undefined {
  // The model can choose the title of some calls, such as a command's.
  const joined = /^mcp__(\S+)$/.exec(name ?? (kind === "other" ? title : ""))?.[1];
  const found = mcp ?? (joined === undefined ? undefined : splitMcpName(joined, "__", servers));
  if (!found) return undefined;
  const { server, tool } = found;
  const given = servers.includes(server)
    ? server
    : servers.find((each) => flattened(each) === flattened(server));
  const own = "input" in found ? found.input : input;
  return { server: given ?? server, tool, ...(own !== undefined && { input: own }) };
}
