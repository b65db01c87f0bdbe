import type { Readable, Writable } from "node:stream";
import type { RollcallError } from "@rollcall/helpers";

/** Sees every frame. `t` is milliseconds since the connection began, and `in` is towards us. */
export type Tap = (entry: { t: number; dir: "in" | "out"; frame: unknown }) => void;

/** Handlers are called synchronously, in wire order. */
export interface PeerHandlers {
  /**
   * Returns the result, or throws an `RpcError`. Without a handler every request gets -32601.
   * The signal fires on `$/cancel_request`, and when the connection closes.
   */
  onRequest?: (method: string, params: unknown, context: { signal: AbortSignal }) => unknown;
  onNotification?: (method: string, params: unknown) => void;
  /** Gets what is no JSON-RPC envelope. */
  onNoise?: (text: string) => void;
  /** Must call `read` at once, which handles a batch of frames. It can set an async context for them all. */
  aroundRead?: (read: () => void) => void;
}

export interface FramingOptions {
  /** Names the other side in messages. */
  label?: string;
  /** Default: 128 MiB. */
  maxFrameBytes?: number;
  /** How deeply a frame may be nested. Default: 512. */
  maxFrameDepth?: number;
  tap?: Tap;
}

export interface PeerOptions extends PeerHandlers, FramingOptions {
  input: Readable;
  output: Writable;
  /** For a server: answers -32700 to a line that is not JSON, and -32600 to JSON that is no request. */
  answerInvalid?: boolean;
}

export interface RequestOptions {
  signal?: AbortSignal;
  /** Gets the result before any later message is handled, while the promise can settle after them. */
  onResponse?(this: void, result: unknown): void;
}

export interface Peer {
  /** Rejects with an `RpcError` as the other side sent it. An abort sends `$/cancel_request` and rejects at once. */
  request(method: string, params?: unknown, options?: RequestOptions): Promise<unknown>;
  /** Does nothing once the connection is closed. */
  notify(method: string, params?: unknown): void;
  /** Stops reading until every hold has been released. */
  hold(): () => void;
  /** A promise while the output is full, and nothing otherwise. */
  drained(): Promise<void> | undefined;
  /** Resolves with the reason once the connection is over. Never rejects. */
  readonly closed: Promise<RollcallError>;
  /** Fails everything pending with the reason, and ends the output. */
  close(reason?: RollcallError): void;
}
