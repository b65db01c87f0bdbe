import { TurnSummary } from "@rollcall/acp-client/ui";
import type { ConversationEvent } from "@rollcall/acp-runtime";
import { jsonLine, stderr, stdout } from "../output/channel.js";
import { plain } from "../output/plain.js";
import { warn } from "../program/errors.js";
import { createRenderer } from "../render/create-renderer.js";
import type { Format } from "../render/renderer.js";
import { requestLines } from "./status.js";

const interrupted = { code: "turn-interrupted", message: "The turn was interrupted: its process ended" };

/** Prints a conversation's events. JSON has each as it is, and the other formats show each turn as `run` does. */
export async function printEvents(
  name: string,
  events: AsyncIterable<ConversationEvent>,
  format: Format,
): Promise<void> {
  if (format === "json") {
    for await (const event of events) {
      stdout.write(jsonLine(event));
      await stdout.backlog();
    }
    return;
  }
  const renderer = await createRenderer(format);
  const aside = (lines: readonly string[]) => {
    renderer.pause();
    if (format === "text") stderr.writeLines(lines);
  };
  const fromUser = (mark: string, text: string) =>
    plain(text)
      .split("\n")
      .map((line) => `${stderr.style.cyan(mark)} ${stderr.style.bold(line)}`);
  const newSummary = () => new TurnSummary(format === "result");
  let summary = newSummary();
  const queued = new Set<string | undefined>();

  for await (const event of events) {
    switch (event.type) {
      case "turn-queued":
        queued.add(event.turnId);
        break;
      case "turn-started":
        queued.delete(event.turnId);
        renderer.end();
        summary = newSummary();
        aside(fromUser("›", event.text));
        break;
      case "turn-ended":
        // A prompt that leaves the queue does so in the middle of another's turn.
        if (queued.delete(event.turnId)) {
          renderer.pause();
          warn(`The queued prompt ${event.turnId} was not run: ${event.error?.message ?? event.outcome}`);
        } else if (event.error || event.outcome === "interrupted") {
          renderer.end();
          const { error = interrupted } = event;
          if (format === "result") stdout.write(jsonLine({ type: "error", ...error }));
          warn(error.message);
        } else renderer.end({ ...summary.result(event.outcome), usage: event.usage, ...event.result });
        break;
      case "steer":
        if (event.delivery === "injected") aside(fromUser("+", event.text));
        break;
      case "request":
        aside(requestLines(name, event.request, stderr));
        break;
      case "answer":
        aside([
          stderr.style.dim(
            plain(`· Request ${event.id}: ${typeof event.answer === "string" ? event.answer : event.by}`),
          ),
        ]);
        break;
      case "check-started":
        aside([stderr.style.dim("· Running the check")]);
        break;
      case "task-ended":
        aside([stderr.style.dim(plain(`· The task ${event.taskId} has ended: ${event.outcome}`))]);
        break;
      case "task-started":
      case "attempt-started":
      case "check-ended":
      case "retry-planned":
      case "cleared":
        break;
      default:
        summary.add(event);
        await renderer.event(event);
    }
  }
  renderer.end();
}
