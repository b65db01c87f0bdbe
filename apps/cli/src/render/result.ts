import type { TurnResult } from "@rollcall/acp-client";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { warn } from "../program/report.js";
import { explainOutcome } from "./outcome.js";
import type { Renderer } from "./renderer.js";

/** One JSON value at the end, and nothing else. Only what went wrong reaches stderr. */
export function resultRenderer(valueOf: (result: TurnResult) => unknown): Renderer {
  return {
    waiting() {},
    event(event) {
      if (event.type === "notice" && event.level !== "info") warn(event.text);
      return undefined;
    },
    pause() {},
    end(result) {
      const value = result && valueOf(result);
      if (value !== undefined) stdout.write(jsonLine(value));
      if (result && result.outcome !== "completed") warn(explainOutcome(result));
    },
  };
}
