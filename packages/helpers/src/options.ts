// What a public call does with its caller's options.
import { AsyncResource } from "node:async_hooks";
import { RollcallError } from "./errors.js";

/** An option that a call does not know would be dropped in silence, and may be a guard. */
export function refuseUnknownOptions(options: object, known: object, owner: string): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || Object.hasOwn(known, name)) continue;
    const hint = `Its options are ${Object.keys(known).join(", ")}.`;
    throw new RollcallError("invalid-option", `\`${name}\` is not an option of ${owner}.`, { hint });
  }
}

let entered: AsyncContext | undefined;

/** The async context of the code that makes it, to run handlers in later. */
export class AsyncContext {
  readonly #resource = new AsyncResource("Rollcall");

  /** It costs nothing inside an outer `run` of the same context, so a reader can enter it once for many events. */
  run<Result>(work: () => Result): Result {
    if (entered === this) return work();
    const outer = entered;
    // oxlint-disable-next-line typescript/no-this-alias
    entered = this;
    try {
      return this.#resource.runInAsyncScope(work);
    } finally {
      entered = outer;
    }
  }
}

/** The same options, with each function among them bound to the present async context. */
export function bindHandlers<Options extends object>(options: Options): Options {
  const handlers = Object.entries(options).filter(([, value]) => typeof value === "function");
  const context = new AsyncContext();
  const bound = handlers.map(([name, handler]) => [
    name,
    (...args: unknown[]) => context.run(() => handler(...args)),
  ]);
  return { ...options, ...Object.fromEntries(bound) };
}

/** The error of a call whose signal fired. The signal's own reason can be any value, and is the cause. */
export function abortError(signal: AbortSignal, what: string): RollcallError {
  return new RollcallError("aborted", `${what} was aborted`, { cause: signal.reason });
}
