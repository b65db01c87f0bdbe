import { abortError, onAbort, RollcallError } from "@rollcall/helpers";
import type { Envelope } from "../framing/frame.js";
import { CANCEL_REQUEST, decodeError, encodeCall } from "./messages.js";
import type { RequestOptions } from "./types.js";
import type { Writer } from "./writer.js";

interface Pending {
  method: string;
  resolve(result: unknown): void;
  reject(error: RollcallError): void;
  unlisten: (() => void) | undefined;
  onResponse: RequestOptions["onResponse"];
}

/** Our requests, from being sent until they are answered. */
export class OutgoingRequests {
  readonly #writer: Writer;
  readonly #pending = new Map<unknown, Pending>();
  #lastId = 0;

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  send(method: string, params: unknown, { signal, onResponse }: RequestOptions = {}): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortError(signal, method);
      const id = ++this.#lastId;
      const json = encodeCall(id, method, params);
      const unlisten = signal && this.#cancelOn(signal, id, method);
      this.#pending.set(id, { method, resolve, reject, unlisten, onResponse });
      this.#writer.write(json);
    });
  }

  /** Returns false for an id that we never used. A late or repeated answer is dropped. */
  settle({ id, result, error }: Envelope): boolean {
    const pending = this.#take(id);
    if (!pending) return typeof id === "number" && id >= 1 && id <= this.#lastId;
    if (error === undefined || error === null) {
      pending.resolve(result);
      pending.onResponse?.(result);
    } else pending.reject(decodeError(error, pending.method));
    return true;
  }

  failAll(reason: RollcallError): void {
    for (const id of this.#pending.keys()) this.#take(id)?.reject(reason);
  }

  #take(id: unknown): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    pending?.unlisten?.();
    return pending;
  }

  #cancelOn(signal: AbortSignal, id: number, method: string): () => void {
    return onAbort(signal, () => {
      this.#take(id)?.reject(abortError(signal, method));
      this.#writer.write(encodeCall(undefined, CANCEL_REQUEST, { requestId: id }));
    });
  }
}
