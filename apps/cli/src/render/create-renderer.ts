import type { AgentEvent, TurnResult } from "@rollcall/acp-client";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { jsonLine, masker, stdout } from "../output/channel.js";
import { warn, warnOfNotice } from "../program/errors.js";
import { createAnswer } from "./answer.js";
import { callInBrief, explainOutcome, reasonWithFlags, warnOfUnapproved } from "./explain.js";
import type { Format, Renderer } from "./renderer.js";

/** `typed` says that the answer is JSON for a schema, and no text. */
export async function createRenderer(
  format: Format,
  options: { cwd?: string; typed?: boolean } = {},
): Promise<Renderer> {
  if (format === "json") return jsonRenderer();
  if (format === "result") return resultRenderer((result) => ({ type: "result", ...result }));
  if (format === "quiet" && options.typed) return resultRenderer(({ output }) => output);
  if (format === "quiet") return quietRenderer();
  return (await import("./text.js")).textRenderer(options);
}

function jsonRenderer(): Renderer {
  const deltas = maskDeltas(masker);

  function print(event: AgentEvent) {
    const shown = event.type === "permission" ? { ...event, reason: reasonWithFlags(event) } : event;
    stdout.write(jsonLine(event.type === "other" ? event : { ...shown, raw: undefined }));
  }

  return {
    waiting() {},
    event(event) {
      for (const ready of deltas.push(event)) print(ready);
      return stdout.backlog();
    },
    pause() {},
    end(result) {
      for (const ready of deltas.end()) print(ready);
      if (result) warnOfUnapproved(result);
      if (result) stdout.write(jsonLine({ type: "result", ...result }));
    },
  };
}

/** The answer alone. Only what went wrong reaches stderr. */
function quietRenderer(): Renderer {
  const answer = createAnswer();
  return {
    waiting() {},
    event(event) {
      warnOfEvent(event);
      stdout.write(answer.read(event));
      return stdout.backlog();
    },
    pause() {
      if (stdout.isTerminal) stdout.write(answer.endLine());
    },
    end(result) {
      stdout.write(answer.end());
      if (result) warnOfResult(result);
    },
  };
}

/** As quiet, with one JSON value at the end in place of the answer. */
function resultRenderer(valueOf: (result: TurnResult) => unknown): Renderer {
  return {
    waiting() {},
    event: warnOfEvent,
    pause() {},
    end(result) {
      const value = result && valueOf(result);
      if (value !== undefined) stdout.write(jsonLine(value));
      if (result) warnOfResult(result);
    },
  };
}

function warnOfEvent(event: AgentEvent): undefined {
  warnOfNotice(event);
  if (event.type === "permission" && event.decision === "deny" && event.by !== "handler")
    warn(`denied ${callInBrief(event.call)}`, reasonWithFlags(event));
}

function warnOfResult(result: TurnResult): void {
  warnOfUnapproved(result);
  if (result.outcome !== "completed") warn(explainOutcome(result));
}
