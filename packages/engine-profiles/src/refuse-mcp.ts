import { type Dialect, RollcallError } from "@rollcall/acp-client";

/** For an engine that accepts a session's MCP servers, and never starts them. */
export function refuseMcpServers(engine: string): NonNullable<Dialect["sessionMeta"]> {
  return ({ mcpServers = [] }) => {
    if (mcpServers.length === 0) return undefined;
    const names = mcpServers.map(({ name }) => name).join(", ");
    throw new RollcallError("unsupported", `${engine} does not start a session's MCP servers: ${names}`, {
      engine,
      hint: "Add the server to the engine's own settings, or use another engine.",
    });
  };
}
