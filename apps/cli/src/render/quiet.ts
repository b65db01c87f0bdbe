import { stdout } from "../output/channel.js";
import { warn } from "../program/report.js";
import { createAnswer } from "./answer.js";
import { explainOutcome } from "./outcome.js";
import type { Renderer } from "./renderer.js";
import { callInBrief, warnOfUnapproved } from "./unapproved.js";

/** The answer alone. Only what went wrong reaches stderr. */
export function quietRenderer(): Renderer {
  const answer = createAnswer();
  return {
    waiting() {},
    event(event) {
      if (event.type === "notice" && event.level !== "info") warn(event.text);
      if (event.type === "permission" && event.decision === "deny" && event.by !== "handler")
        warn(`denied ${callInBrief(event.call)}`, event.reason);
      stdout.write(answer.read(event));
      return stdout.backlog();
    },
    pause() {
      if (stdout.isTerminal) stdout.write(answer.endLine());
    },
    end(result) {
      stdout.write(answer.end());
      if (result) warnOfUnapproved(result);
      if (result && result.outcome !== "completed") warn(explainOutcome(result));
    },
  };
}
