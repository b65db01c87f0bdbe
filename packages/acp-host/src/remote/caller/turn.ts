import {
  type AgentEvent,
  type PromptOptions,
  type RollcallError,
  type Turn,
  TurnError,
  type TurnResult,
} from "@rollcall/acp-client";
import { asRollcallError } from "../../boundary.js";
import type { Link } from "../contract/link.js";
import type { WorkerCalls } from "../contract/worker-calls.js";
import { packAttachments } from "./attachments.js";
import { Delivery } from "./delivery.js";
import { Outlet } from "./outlet.js";
import { PartialResult } from "./partial.js";
import type { Routes } from "./routes.js";

export function startTurn(
  { session, worker, routes }: { session: number; worker: Link<WorkerCalls>; routes: Routes },
  text: string,
  { attachments = [], signal, onEvent, collect }: PromptOptions = {},
): Turn {
  const turn = routes.nextHandle();
  const outlet = new Outlet();
  const partial = new PartialResult();
  let listenerFailure: RollcallError | undefined;
  const delivery = new Delivery(onEvent, (error) => {
    listenerFailure ??= asRollcallError(error, "handler-failed");
    cancel();
  });

  function cancel(): void {
    worker.tell("turn/cancel", { turn });
    delivery.stopWaiting();
  }

  function push(event: AgentEvent): void {
    if (collect !== false) partial.add(event);
    delivery.push(event);
    outlet.push(event);
  }

  async function run(): Promise<TurnResult> {
    routes.streams.set(turn, { push, caughtUp: () => Promise.all([delivery.caughtUp(), outlet.caughtUp()]) });
    signal?.addEventListener("abort", cancel);
    try {
      if (signal?.aborted) return { ...partial.result(), outcome: "cancelled" };
      const files = packAttachments(attachments);
      const running = worker.call("turn/run", { session, turn, text, attachments: files, collect });
      const result = await running.finally(() => delivery.caughtUp());
      if (listenerFailure) throw new TurnError(listenerFailure, { ...result, outcome: "unknown" });
      return result;
    } catch (error) {
      throw error instanceof TurnError
        ? error
        : new TurnError(asRollcallError(error, "protocol"), partial.result());
    } finally {
      signal?.removeEventListener("abort", cancel);
      routes.streams.delete(turn);
      outlet.end();
    }
  }

  const result = run();
  // One who only iterates hears of a failure there.
  result.catch(() => {});
  return {
    get result() {
      outlet.expectNoReader();
      return result;
    },
    cancel,
    [Symbol.asyncIterator]: () => outlet.iterator(result),
  };
}
