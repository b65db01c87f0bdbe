import { stderr, stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { plain } from "../output/plain.js";
import { describeError, Interruption, type WithPartial } from "./exit-codes.js";

const stderrLines = 12;

/** Prints a failure for people, never with a stack trace; with `json`, also as the last line of stdout. */
export function reportError(error: unknown, options: { json?: boolean } = {}): void {
  const details = describeError(error);
  if (options.json) {
    stdout.write(
      jsonLine({ type: "error", ...details, result: (error as WithPartial | undefined)?.partial }),
    );
  }
  if (error instanceof Interruption && error.signal === "SIGPIPE") return;

  const { red, dim } = stderr.style;
  stderr.write(`${red("error:")} ${indent(plain(details.message), "  ").trimStart()}\n`);
  const tail = plain(details.stderr ?? "").trim();
  if (tail && !details.message.includes(tail)) stderr.write(`${dim(indent(withoutFrames(tail), "  │ "))}\n`);
  if (details.hint) stderr.write(`${indent(plain(details.hint), "  ")}\n`);
}

/** Prints a problem that the command can go on after. */
export function warn(message: string, hint?: string): void {
  const text = plain(hint ? `${message}\n${hint}` : message);
  stderr.write(`${stderr.style.yellow("warning:")} ${indent(text, "  ").trimStart()}\n`);
}

/** An agent's own stack frames would push the cause out of the few lines that are shown. */
function withoutFrames(tail: string): string {
  const lines = tail.split("\n").filter((line) => line.trim() && !/^\s+at /.test(line));
  return lines
    .slice(-stderrLines)
    .map((line) => (line.length > 400 ? `${line.slice(0, 200)} … ${line.slice(-200)}` : line))
    .join("\n");
}

function indent(text: string, margin: string): string {
  return text.trimEnd().replace(/^/gm, margin);
}
