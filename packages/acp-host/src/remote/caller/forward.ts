import { RollcallError } from "@rollcall/acp-client";
import type { Link } from "../../link/link.js";
import type { HttpMessage } from "../contract/caller-calls.js";
import { endToEndHeaders } from "../contract/caller-calls.js";
import type { WorkerCalls } from "../contract/worker-calls.js";

export async function openForward(
  {
    worker,
    routes,
  }: { worker: Link<WorkerCalls>; routes: { forwards: Map<number, string>; nextHandle(): number } },
  url: string,
): Promise<{ url: string; close(): Promise<void> }> {
  const { pathname } = new URL(url);
  const forward = routes.nextHandle();
  const { port } = await worker.call("forward/open", { forward });
  routes.forwards.set(forward, url);
  return {
    url: `http://127.0.0.1:${port}${pathname}`,
    async close() {
      routes.forwards.delete(forward);
      await worker.call("forward/close", { forward }).catch(() => {});
    },
  };
}

/** The host has no say in where a request goes, so it can reach nothing else on this machine. */
export async function passRequest(
  url: string | undefined,
  { method, headers, body }: HttpMessage & { method: string },
  signal: AbortSignal,
): Promise<HttpMessage & { status: number }> {
  if (url === undefined) throw new RollcallError("closed", "The forward is closed");
  const sent = body === "" ? undefined : Buffer.from(body, "base64");
  const response = await fetch(url, { method, headers, body: sent, signal, redirect: "manual" });
  return {
    status: response.status,
    headers: endToEndHeaders(Object.fromEntries(response.headers)),
    body: Buffer.from(await response.arrayBuffer()).toString("base64"),
  };
}
