import { type Readable, Writable } from "node:stream";
import { createPeer, type Peer } from "@rollcall/acp-transport";
import { toRpcError } from "./rpc-error.js";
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
