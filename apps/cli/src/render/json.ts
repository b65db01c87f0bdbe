import type { AgentEvent } from "@rollcall/acp-client";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { masker } from "../output/secret.js";
import { reasonWithFlags } from "./denial.js";
import type { Renderer } from "./renderer.js";
import { warnOfUnapproved } from "./unapproved.js";

export function jsonRenderer(): Renderer {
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
