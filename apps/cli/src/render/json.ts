import type { AgentEvent } from "@rollcall/acp-client";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { createMaskFilter } from "../output/secret.js";
import type { Renderer } from "./renderer.js";
import { warnOfUnapproved } from "./unapproved.js";

type Delta = Extract<AgentEvent, { type: "text" | "thought" | "user" }>;

export function jsonRenderer(): Renderer {
  const secret = createMaskFilter();
  let last: Delta | undefined;

  function print(event: AgentEvent) {
    stdout.write(jsonLine(event.type === "other" ? event : { ...event, raw: undefined }));
  }

  function endMessage() {
    const text = secret.end();
    if (last && text) print({ ...last, text });
  }

  return {
    waiting() {},
    event(event) {
      if (event.type === "text" || event.type === "thought" || event.type === "user") {
        if (event.type !== last?.type || event.messageId !== last.messageId) endMessage();
        last = event;
        const text = secret.push(event.text);
        if (text) print({ ...event, text });
      } else {
        if (event.type === "tool") endMessage();
        print(event);
      }
      return stdout.backlog();
    },
    pause() {},
    end(result) {
      endMessage();
      if (result) warnOfUnapproved(result);
      if (result) stdout.write(jsonLine({ type: "result", ...result }));
    },
  };
}
