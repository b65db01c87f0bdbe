import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { chmod } from "node:fs/promises";
import { createServer, type Server, type Socket } from "node:net";
import { RollcallError } from "@rollcall/acp-client";
import {
  frameLimits,
  type Link,
  linkTo,
  mirrorOf,
  type Service,
  serve,
  toStoredError,
} from "@rollcall/acp-host/link/internal";
import { createPeer } from "@rollcall/acp-transport";
import { messageOf, onAbort, textAt } from "@rollcall/helpers";
import type { OpenConversation } from "../conversation/open-conversation.js";
import { type LogFile, ownerOnly, systemCode } from "../log/file.js";
import type { ConversationChanges, ServeOptions } from "../types/conversation.js";
import { prepareSocket, removeAddress, writeAddress } from "./connection.js";
import {
  type ClientCalls,
  clientContract,
  type OwnerCalls,
  type OwnerState,
  ownerContract,
  ownerVersion,
  profilePrint,
  variablePrints,
} from "./contract.js";

const longestCheckMs = 1000;

/** Lets other processes join a conversation until it is idle, stopped or closed. It is closed when this ends. */
export async function serveConversation(
  conversation: OpenConversation,
  options: ServeOptions & { runTask?: TaskRunner },
): Promise<void> {
  const { idleMs = 600_000, dedicated = false, signal, onListening, runTask } = options;
  const { file } = conversation.log;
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
      conversation.log.checkStillOurs();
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

/** Starts a task in the owner, with the policy and the settings of the client that sent it. */
export type TaskRunner = (
  conversation: OpenConversation,
  task: object,
  options: ConversationChanges,
) => Promise<void>;

/** What the owner does for each call of a client. */
function ownerHandlers(
  conversation: OpenConversation,
  owner: { stop(this: void): void; stopForLog(error: unknown): void; runTask: TaskRunner | undefined },
): Service<OwnerCalls> {
  const state = (): OwnerState => {
    const { engine, cwd, host, settings, session, status } = conversation;
    return {
      engine,
      cwd,
      host,
      settings,
      seq: status.seq,
      isIdle: status.state === "idle",
      session: session && mirrorOf(session),
    };
  };
  return {
    hello() {
      const { profile } = conversation;
      const { passEnv = [] } = profile;
      return {
        ...state(),
        runsTasks: owner.runTask !== undefined,
        print: { profile: profilePrint(profile), passEnv, variables: variablePrints(passEnv) },
      };
    },
    state,
    async start({ settings, ifIdle }) {
      if (!(ifIdle && conversation.busy && conversation.session)) await conversation.start({ settings });
      return state();
    },
    prompt({ text, options, settings }) {
      const turn = conversation.prompt(text, { ...options, settings });
      const stored = turn.stored();
      turn.result.catch(async (error: unknown) => {
        const wasStored = await stored.catch(() => undefined);
        if (wasStored && ["storage-failed", "lock-lost"].includes(String(systemCode(error))))
          owner.stopForLog(error);
      });
      return stored;
    },
    task: async ({ task, options, settings }) =>
      owner.runTask?.(conversation, task, { ...options, ...settings }),
    answer: ({ id, answer }) => conversation.answer(id, answer),
    inject: ({ text, turnId }) => conversation.prompts.inject(text, turnId),
    steer: ({ text, turnId }) => conversation.prompts.steer(text, turnId),
    cancel: async ({ turnId }) => ({ turnId: await conversation.cancel(turnId) }),
    stop: owner.stop,
  };
}
