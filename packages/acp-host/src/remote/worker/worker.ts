import { type Agent, RollcallError } from "@rollcall/acp-client";
import type { WorkerSetup } from "../../setup/load-setup.js";
import type { CallerCalls } from "../contract/caller-calls.js";
import type { Link, Service } from "../contract/link.js";
import type { WorkerCalls } from "../contract/worker-calls.js";

/** What the worker's services share. */
export interface Worker {
  tempDir: string;
  agents: Map<number, Agent>;
  /** Calls that hold a process which is not among `agents`. */
  pending: Set<Promise<unknown>>;
  caller(): Link<CallerCalls>;
  setup(): WorkerSetup;
}

/** The handlers of the methods with this prefix. */
export type ServiceOf<Prefix extends string> = Pick<
  Service<WorkerCalls>,
  keyof WorkerCalls & `${Prefix}/${string}`
>;

/** Keeps the worker from ending before `work` has. */
export function finishing<Value>({ pending }: Worker, work: Promise<Value>): Promise<Value> {
  pending.add(work);
  return work.finally(() => pending.delete(work));
}

export function stillOpen<Value>(value: Value | undefined, what: "agent" | "session"): Value {
  if (value === undefined) throw new RollcallError("closed", `The ${what} is closed`);
  return value;
}
