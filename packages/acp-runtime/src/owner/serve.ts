import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { chmod } from "node:fs/promises";
import { createServer, type Server, type Socket } from "node:net";
import { RollcallError } from "@rollcall/acp-client";
import { frameLimits, type Link, linkTo, serve, toStoredError } from "@rollcall/acp-host/link/internal";
import { createPeer } from "@rollcall/acp-transport";
import { messageOf, onAbort, textAt } from "@rollcall/helpers";
import type { OpenConversation } from "../conversation/open-conversation.js";
import { ownerOnly } from "../log/create.js";
import type { LogFile } from "../log/names.js";
import type { ServeOptions } from "../types/runtime.js";
import { prepareSocket, removeAddress, writeAddress } from "./address.js";
import { type ClientCalls, clientContract, ownerContract, ownerVersion } from "./contract.js";
import { ownerHandlers, type TaskRunner } from "./handlers.js";

const longestCheckMs = 1000;

/** Lets other processes join a conversation until it is idle, stopped or closed. It is closed when this ends. */
export async function serveConversation(
  file: LogFile,
  conversation: OpenConversation,
  options: ServeOptions & { runTask?: TaskRunner },
): Promise<void> {
  const { idleMs = 600_000, dedicated = false, signal, onListening, runTask } = options;
  const token = randomBytes(32).toString("hex");
  const connections = new Map<Socket, Link<ClientCalls>>();
  const server = createServer(accept);
  let isStopping = false;
  let hadClient = false;
  let lastActivity = { at: performance.now(), seq: 0 };

  function stop(): void {
    isStopping = true;
    server.close();
    // Whoever awaits `serve` gets the error.
    conversation.close({ keepQueue: true, removeIfUnused: dedicated }).catch(() => {});
  }

  function stopForLog(error: unknown): void {
    for (const client of connections.values()) client.tell("logFailed", toStoredError(error));
    stop();
  }

  const served = serve(ownerContract, ownerHandlers(conversation, { stop, stopForLog, runTask }));

  function accept(socket: Socket): void {
    let isTrusted = false;
    const onRequest: typeof served.onRequest = (method, params, context) => {
      isTrusted ||= method === "hello" && isToken(textAt(params, "token"), token);
      // A client that is turned away from a stopping owner waits for it to end.
      if (!isTrusted || ((isStopping || conversation.closing) && method === "hello"))
        return void socket.destroy();
      hadClient = true;
      return served.onRequest(method, params, context);
    };
    const peer = createPeer({ input: socket, output: socket, onRequest, ...frameLimits });
    connections.set(socket, linkTo(clientContract, peer));
    socket.on("close", () => {
      connections.delete(socket);
      lastActivity.at = performance.now();
      check();
    });
  }

  function check(): void {
    if (isStopping) return;
    const { state, seq } = conversation.status;
    try {
      conversation.checkLog();
    } catch (error) {
      return stopForLog(error);
    }
    if (conversation.busy || connections.size > 0 || seq !== lastActivity.seq)
      lastActivity = { at: performance.now(), seq };
    if (conversation.busy || connections.size > 0) return;
    // The log shows work that nothing is doing, so a write has failed. Readers see that once the lock is gone.
    const isStuck = state !== "idle";
    const agentNeverStarted = hadClient && !conversation.session;
    if (isStuck || agentNeverStarted || (idleMs > 0 && performance.now() - lastActivity.at >= idleMs)) stop();
  }

  const closing = new AbortController();
  let listening: Promise<string> | undefined;
  conversation.beforeUnlock(async () => {
    closing.abort();
    const socket = await listening?.catch(() => undefined);
    server.close();
    await removeAddress(file, socket);
  });
  let timer: NodeJS.Timeout | undefined;
  let stopWatchingSignal = () => {};
  try {
    listening = listen(server, file, { token, dedicated });
    await listening;
    onListening?.();
    timer = setInterval(check, idleMs > 0 ? Math.min(idleMs, longestCheckMs) : longestCheckMs);
    stopWatchingSignal = onAbort(signal, stop);
    if (!closing.signal.aborted) await once(closing.signal, "abort");
  } finally {
    isStopping = true;
    clearInterval(timer);
    stopWatchingSignal();
    await conversation.close({ keepQueue: true }).finally(() => {
      for (const each of connections.keys()) each.destroySoon();
    });
  }
}

/** Resolves with the socket's path, once clients can find it. */
async function listen(
  server: Server,
  file: LogFile,
  fields: { token: string; dedicated: boolean },
): Promise<string> {
  try {
    const socket = await prepareSocket(file);
    await once(server.listen(socket), "listening");
    if (process.platform !== "win32") await chmod(socket, ownerOnly);
    await writeAddress(file, { version: ownerVersion, pid: process.pid, socket, ...fields });
    return socket;
  } catch (cause) {
    const message = `Cannot listen for the conversation ${file.name}: ${messageOf(cause)}`;
    throw new RollcallError("owner-failed", message, { cause });
  }
}

function isToken(given: string | undefined, token: string): boolean {
  const bytes = Buffer.from(given ?? "");
  return bytes.length === token.length && timingSafeEqual(bytes, Buffer.from(token));
}
