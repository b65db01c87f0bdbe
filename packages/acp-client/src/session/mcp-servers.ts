import { basename, resolve } from "node:path";
import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { textAt } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import type { McpServer } from "../types/session.js";

const patienceMs = 3000;

/** The servers as an agent gets them: with the session's folder filled in, and over v2 with an absolute command. */
export function serversFor(servers: readonly McpServer[], cwd: string, context: AgentContext): McpServer[] {
  const fill = (text: string) =>
    text.replace(/\$\{workspaceFolder(Basename)?\}/g, (_, onlyName) => (onlyName ? basename(cwd) : cwd));
  const fillValues = (values: Readonly<Record<string, string>> = {}) =>
    Object.fromEntries(Object.entries(values).map(([name, text]) => [name, fill(text)]));
  return servers.map((server) => {
    if ("url" in server) return { ...server, url: fill(server.url), headers: fillValues(server.headers) };
    const [command, env] = [fill(server.command), fillValues(server.env)];
    const mustBeAbsolute = context.protocol.version >= 2 && context.sharesDisk;
    const args = server.args?.map(fill);
    return { ...server, command: mustBeAbsolute ? absoluteCommand(command, cwd, env) : command, args, env };
  });
}

/** A missing command is made absolute too, so that it costs one server and not the whole session. */
function absoluteCommand(command: string, cwd: string, env: Readonly<Record<string, string>>): string {
  try {
    return resolveExecutable({ command, cwd, env: { ...process.env, ...env } }).path;
  } catch (error) {
    if (error instanceof ResolveError) return resolve(cwd, command);
    throw error;
  }
}

/**
 * Why an MCP server cannot work, if that shows without using it: a stdio server is not started, and a remote one
 * gets a request that opens no session.
 */
export async function findMcpFault(server: McpServer, cwd: string): Promise<string | undefined> {
  if ("url" in server) return findRemoteFault(server);
  try {
    resolveExecutable({ command: server.command, cwd, env: { ...process.env, ...server.env } });
    return undefined;
  } catch (error) {
    if (error instanceof ResolveError) return `cannot be started (${error.message})`;
    throw error;
  }
}

async function findRemoteFault(server: Extract<McpServer, { url: string }>): Promise<string | undefined> {
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  try {
    const { status, body } = await fetch(server.url, {
      ...(server.type === "http" ? ping : { method: "OPTIONS" }),
      headers: { ...headers, ...server.headers },
      // The headers are for this address alone.
      redirect: "manual",
      signal: AbortSignal.timeout(patienceMs),
    });
    await body?.cancel();
    // A working server may refuse this request with any other status, and the agent may have a login of its own.
    const failing = (status >= 500 && status !== 501) || (status === 404 && server.type === "http");
    return failing ? `answers HTTP ${status}` : undefined;
  } catch (error) {
    const code = textAt(error, "cause", "code");
    // The agent may reach it through a proxy, which `fetch` does not use.
    const proxied = Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name));
    return code === "ECONNREFUSED" || (code === "ENOTFOUND" && !proxied)
      ? `cannot be reached (${code})`
      : undefined;
  }
}
