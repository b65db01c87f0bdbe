import { type PromptOptions, type Turn, TurnError } from "@rollcall/acp-client";
import { asTurnError, checkPrompt, TurnStream, unsentResult } from "@rollcall/acp-client/internal";
import { TurnSummary } from "@rollcall/acp-client/ui";
import { asRollcallError } from "../../boundary.js";
import type { Link } from "../../link/link.js";
import type { WorkerCalls } from "../contract/worker-calls.js";
import { packAttachments } from "./attachments.js";
import type { Routes } from "./routes.js";

export function startTurn(
  { session, worker, routes }: { session: number; worker: Link<WorkerCalls>; routes: Routes },
  text: string,
  options: PromptOptions = {},
  enqueue: (text: string) => void,
): Turn {
  return new TurnStream(
    options,
    async (stream) => {
      if (stream.cancelled.aborted) return unsentResult();
      checkPrompt(text, options);
      const { attachments = [], signal: _signal, onEvent: _onEvent, ...data } = options;
      const turn = routes.nextHandle();
      // The worker sends the result. This one serves when the connection is cut first.
      const received = new TurnSummary(data.collect !== false);
      routes.streams.set(turn, {
        push(event) {
          received.add(event);
          void stream.push(event);
        },
        caughtUp: () => stream.caughtUp(),
      });
      stream.onInject = (message) => worker.call("turn/inject", { turn, text: message });
      const cancel = () => worker.tell("turn/cancel", { turn });
      stream.cancelled.addEventListener("abort", cancel);
      try {
        const files = packAttachments(attachments);
        return await worker.call("turn/run", { ...data, session, turn, text, attachments: files });
      } catch (error) {
        if (error instanceof TurnError) throw error;
        throw asTurnError(asRollcallError(error, "protocol"), received.result("unknown"));
      } finally {
        stream.cancelled.removeEventListener("abort", cancel);
        routes.streams.delete(turn);
      }
    },
    enqueue,
  );
}
