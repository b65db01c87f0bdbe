import { type Readable, Writable } from "node:stream";
import { createPeer, type Peer, RollcallError, RpcError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/helpers";
import { WireOrder } from "./wire-order.js";

/** Both are called in the order of the wire. */
export interface AcpHandlers {
  /** Returns the result, or throws. The signal fires when the request is withdrawn or the client leaves. */
  onRequest(method: string, params: unknown, context: { client: Peer; signal: AbortSignal }): unknown;
  onNotification?(method: string, params: unknown, context: { client: Peer }): void;
}

export interface AcpStreams {
  /** Default: stdin. */
  input?: Readable;
  /** Default: stdout, which is then kept for frames alone. */
  output?: Writable;
}

/** Serves the agent's side of ACP, and returns the client. */
export function serveAcp(handlers: AcpHandlers, streams: AcpStreams = {}): Peer {
  const { input = process.stdin, output = reserveStdout() } = streams;
  const order = new WireOrder();
  const ordered = order.handlers({
    async onRequest(method, params, { signal }) {
      try {
        return await handlers.onRequest(method, params, { client, signal });
      } catch (error) {
        throw toRpcError(error);
      }
    },
    onNotification: (method, params) => handlers.onNotification?.(method, params, { client }),
  });
  const client: Peer = order.peer(
    createPeer({ input, output, label: "the client", answerInvalid: true, ...ordered }),
  );
  return client;
}

let reserved: Writable | undefined;

/** Returns the only stream that still leads to stdout. Whatever else is printed there goes to stderr from now on. */
export function reserveStdout(): Writable {
  if (reserved) return reserved;
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  // A failed write reaches its callback too.
  stdout.on("error", () => {});
  reserved = new Writable({
    decodeStrings: false,
    writev: (chunks, done) => void write(chunks.map(({ chunk }) => chunk).join(""), done),
  });
  return reserved;
}

const shownStderr = 2000;

export function hasRpcCode(error: unknown, code: number): boolean {
  return error instanceof RpcError && error.rpc.code === code;
}

/** Puts all that one of our errors knows in the message, since that is all that many editors show. */
function toRpcError(error: unknown): unknown {
  // The peer itself answers a withdrawn request.
  if (!(error instanceof RollcallError) || error instanceof RpcError || error.code === "aborted")
    return error;
  const { code, message, hint, stderr, exit, engine, rpc } = error;
  const text = [message, hint, stderr?.trim().slice(-shownStderr)].filter(Boolean).join("\n");
  const number = code === "auth-required" ? rpcCodes.authRequired : (rpc?.code ?? rpcCodes.internalError);
  return new RpcError(number, text, { data: rpc?.data ?? { code, engine, exit, stderr, hint } });
}
