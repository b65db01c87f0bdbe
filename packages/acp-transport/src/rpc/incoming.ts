import { methodNotFound, RollcallError, RpcError, rpcCodes } from "@rollcall/helpers";
import { encodeError, encodeResult } from "./messages.js";
import type { PeerHandlers } from "./types.js";

/** A response as JSON. The promise never rejects. */
export type Answer = string | Promise<string>;

const refuse = (method: string): never => {
  throw methodNotFound(method);
};

/** The other side's requests, each of which gets exactly one answer. */
export class IncomingRequests {
  readonly #handler: NonNullable<PeerHandlers["onRequest"]>;
  /** Keyed by controller, because the other side may use an id twice. */
  readonly #open = new Map<AbortController, unknown>();

  constructor(handler: PeerHandlers["onRequest"] = refuse) {
    this.#handler = handler;
  }

  answer(id: unknown, method: string, params: unknown): Answer {
    const controller = new AbortController();
    const { signal } = controller;
    const succeed = (result: unknown) => {
      this.#open.delete(controller);
      return encodeResult(id, result);
    };
    const fail = (thrown: unknown) => {
      this.#open.delete(controller);
      const cancelled = signal.aborted && !(thrown instanceof RpcError);
      return encodeError(id, cancelled ? new RpcError(rpcCodes.cancelled, "Request cancelled") : thrown);
    };

    this.#open.set(controller, id);
    try {
      const result = this.#handler(method, params, { signal });
      return isThenable(result) ? Promise.resolve(result).then(succeed, fail) : succeed(result);
    } catch (thrown) {
      return fail(thrown);
    }
  }

  cancel(params: unknown): void {
    const { requestId }: Record<string, unknown> = Object(params);
    for (const [controller, id] of this.#open) {
      if (id === requestId) controller.abort(new RollcallError("aborted", "The request was withdrawn"));
    }
  }

  abortAll(reason: RollcallError): void {
    for (const controller of this.#open.keys()) controller.abort(reason);
    this.#open.clear();
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof Object(value).then === "function";
}
