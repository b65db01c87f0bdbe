import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import {
  type Attachment,
  type PromptOptions,
  RollcallError,
  type Turn,
  TurnError,
} from "@rollcall/acp-client";
import { asTurnError, checkPrompt, TurnStream, unsentResult } from "@rollcall/acp-client/internal";
import { TurnSummary } from "@rollcall/acp-client/ui";
import { asRollcallError } from "../../boundary.js";
import type { Link } from "../../link/link.js";
import type { WireAttachment, WorkerCalls } from "../contract/worker-calls.js";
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

/** In base64 this still fits one frame. */
const maxMebibytes = 64;

/** Reads the files among the attachments from our own disk. It is synchronous, so that prompts keep their order. */
function packAttachments(attachments: readonly Attachment[]): WireAttachment[] {
  let total = 0;
  return attachments.map((attachment) => {
    if (attachment.type !== "file") return attachment;
    const { path } = attachment;
    const refusal = (why: string) => new RollcallError("invalid-option", `Cannot attach ${path}: ${why}`);
    try {
      const stats = statSync(path);
      if (!stats.isFile()) throw refusal("it is not a file");
      total += stats.size;
      if (total > maxMebibytes * 2 ** 20)
        throw refusal(`a prompt to a host takes ${maxMebibytes} MiB of files`);
      return { type: "file", name: basename(path), data: readFileSync(path, "base64") };
    } catch (error) {
      throw asRollcallError(error, "invalid-option", `Cannot attach ${path}: `);
    }
  });
}
