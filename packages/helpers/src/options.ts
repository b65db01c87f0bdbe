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

/** Makes a function run in the present async context, wherever it is called from. */
export function bindContext<Args extends unknown[], Result>(
  handler: (...args: Args) => Result,
): (...args: Args) => Result {
  const context = new AsyncResource("Rollcall");
  return (...args) => context.runInAsyncScope(handler, undefined, ...args);
}

/** The same options, with each function among them bound to the present async context. */
export function bindHandlers<Options extends object>(options: Options): Options {
  const handlers = Object.entries(options).filter(([, value]) => typeof value === "function");
  return { ...options, ...Object.fromEntries(handlers.map(([name, value]) => [name, bindContext(value)])) };
}

/** The error of a call whose signal fired. The signal's own reason can be any value, and is the cause. */
export function abortError(signal: AbortSignal, what: string): RollcallError {
  return new RollcallError("aborted", `${what} was aborted`, { cause: signal.reason });
}
