import { basename } from "node:path";
import { readShellLine } from "./shell-line.js";

export type Match = "yes" | "maybe" | "no";

// Programs that run another command, which the words of the line need not show.
const launchers =
  /^(?:(?:ba|z|da|k|fi|c)?sh|eval|source|\.|env|xargs|sudo|su|doas|ssh|watch|cmd|powershell|pwsh)(?:\.exe)?$/;

/** `*` stands for any text. No regular expression, so the time is linear. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

function wordsOf(pattern: string): string[] {
  const { commands } = readShellLine(pattern);
  return commands.length === 1 ? commands.flat() : [pattern];
}

// Joined by a character that no word holds, so that `"a b"` is not `a b`.
const joined = (words: readonly string[]) => words.join("\0");

function matches(pattern: readonly string[], words: readonly string[]): boolean {
  const bare = pattern.at(-1) === "*" && matchesWildcard(joined(pattern.slice(0, -1)), joined(words));
  return bare || matchesWildcard(joined(pattern), joined(words));
}

/** On Windows a line may go to cmd.exe, where `g\it` is a path, or to a POSIX shell. Both readings must match. */
export function allowsCommand(
  pattern: string | undefined,
  line: string,
  platform: string = process.platform,
): boolean {
  const slashed = (text: string) => text.replaceAll("\\", "/");
  return (
    allowsAsWritten(pattern, line) &&
    (platform !== "win32" || allowsAsWritten(pattern && slashed(pattern), slashed(line)))
  );
}

/** Windows ignores case and a program's extension, and cmd.exe ends a word at more than a space. */
export function deniesCommand(pattern: string, line: string, platform: string = process.platform): Match {
  const match = deniesAsWritten(pattern, line);
  if (platform !== "win32" || match !== "no") return match;
  const loosely = (text: string) => text.toLowerCase().replace(/\.(?:exe|com|cmd|bat)\b|[\\/,=@"']/g, " ");
  return deniesAsWritten(loosely(pattern), loosely(line)) === "no" ? "no" : "maybe";
}

/** An allow rule matches one simple command, whole. */
function allowsAsWritten(pattern: string | undefined, line: string): boolean {
  const { commands, simple } = readShellLine(line);
  return simple && (pattern === undefined || matches(wordsOf(pattern), commands.flat()));
}

/** A deny rule matches the start of any command in the line, by any path to the program. */
function deniesAsWritten(pattern: string, line: string): Match {
  const { commands, simple } = readShellLine(line);
  const wanted = wordsOf(pattern);
  const prefix = wanted.at(-1) === "*" ? wanted : [...wanted, "*"];
  const begins = ([program = "", ...args]: string[]) =>
    matches(prefix, [program, ...args]) || matches(prefix, [basename(program), ...args]);
  if (commands.some(begins)) return "yes";

  const words = commands.flat().map((word) => basename(word));
  // `nice rm x`, or `git -C dir push` against `git push`: the rule's words are there, with others between.
  const scattered = wanted.every(
    (each) => each === "*" || words.some((word) => matchesWildcard(basename(each), word)),
  );
  return !simple || scattered || launchers.test(words[0] ?? "") ? "maybe" : "no";
}
