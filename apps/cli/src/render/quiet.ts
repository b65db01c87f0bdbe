import type { AgentEvent, TurnResult } from "@rollcall/acp-client";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { warn } from "../program/report.js";
import { createAnswer } from "./answer.js";
import { reasonWithFlags } from "./denial.js";
import { explainOutcome } from "./outcome.js";
import type { Renderer } from "./renderer.js";
import { callInBrief, warnOfUnapproved } from "./unapproved.js";

/** The answer alone. Only what went wrong reaches stderr. */
export function quietRenderer(): Renderer {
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
export function resultRenderer(valueOf: (result: TurnResult) => unknown): Renderer {
  return {
    waiting() {},
    event(event) {
      warnOfEvent(event);
      return undefined;
    },
    pause() {},
    end(result) {
      const value = result && valueOf(result);
      if (value !== undefined) stdout.write(jsonLine(value));
      if (result) warnOfResult(result);
    },
  };
}

function warnOfEvent(event: AgentEvent): void {
  if (event.type === "notice" && event.level !== "info") warn(event.text);
  if (event.type === "permission" && event.decision === "deny" && event.by !== "handler")
    warn(`denied ${callInBrief(event.call)}`, reasonWithFlags(event));
}

function warnOfResult(result: TurnResult): void {
  warnOfUnapproved(result);
  if (result.outcome !== "completed") warn(explainOutcome(result));
}
