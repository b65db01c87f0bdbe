import { plain } from "./plain.js";

const widest = 400;

/** The lines of an agent's stderr that say something. Its stack frames would push the cause out of view. */
export function tellingLines(stderr: string): string[] {
  return plain(stderr)
    .split("\n")
    .filter((line) => line.trim() && !/^\s+at /.test(line))
    .map((line) =>
      line.length > widest ? `${line.slice(0, widest / 2)} … ${line.slice(-widest / 2)}` : line,
    );
}

/** The one line that most likely names the cause. */
export function likelyCause(stderr: string): string | undefined {
  const lines = tellingLines(stderr);
  return (lines.findLast((line) => /error\b.*:/i.test(line)) ?? lines.at(-1))?.trim();
}
