import { type Agent, RollcallError } from "@rollcall/acp-client";
import type { Masker } from "@rollcall/helpers";
import type { Link, Service } from "../../link/link.js";
import type { LocalHost } from "../../setup/open-host.js";
import type { CallerCalls } from "../contract/caller-calls.js";
import type { WorkerCalls } from "../contract/worker-calls.js";

/** What the worker's services share. */
export interface Worker {
  agents: Map<number, Agent>;
  /** Knows the credentials of this machine's environment and config. */
  masker: Masker;
  caller(this: void): Link<CallerCalls>;
  host(): LocalHost;
}

/** The handlers of the methods with this prefix. */
export type ServiceOf<Prefix extends string> = Pick<
  Service<WorkerCalls>,
  keyof WorkerCalls & `${Prefix}/${string}`
>;

export function stillOpen<Value>(value: Value | undefined, what: "agent" | "session"): Value {
  if (value === undefined) throw new RollcallError("closed", `The ${what} is closed`);
  return value;
}
