import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { textAt } from "@rollcall/helpers";
import type { McpServer } from "../types/session.js";

const patienceMs = 3000;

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
