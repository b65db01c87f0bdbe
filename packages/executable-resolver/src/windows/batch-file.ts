import type { Context } from "../context.js";
import { ResolveError } from "../errors.js";
import type { Launch } from "../types.js";
import { launchCmd } from "./cmd.js";

export function launchBatchFile(context: Context, file: string, args: readonly string[]): Launch {
  const broken = args.findIndex((argument) => /[\r\n]/.test(argument));
  if (broken !== -1) {
    const message = `Argument ${broken + 1} holds a line break, which cmd.exe cannot pass to ${file}`;
    throw new ResolveError("unsafe-argument", message);
  }
  return launchCmd(context, batchCommandLine(file, args), file);
}

/**
 * The text that follows `cmd.exe /s /c`, which strips the outer pair of quotes.
 *
 * A batch file parses its arguments again each time it passes them on, and a caret lasts for one parse only.
 * So nothing is escaped with carets: every word stays inside balanced quotes, where `&|<>()^` are plain text.
 */
function batchCommandLine(file: string, args: readonly string[]): string {
  const line = [`"${file}"`, ...args.map(quoteArgument)].join(" ");
  return `"${hidePercentSigns(line)}"`;
}

/** Plain words stay bare, because batch files compare `%1` with them. */
function quoteArgument(argument: string): string {
  if (/^[\w./:@+-]+$/.test(argument)) return argument;
  // The C runtime halves backslashes before a quote, and reads a doubled quote as one.
  const doubled = argument.replace(/\\+/g, (run: string, offset: number) => {
    const next = argument[offset + run.length];
    return next === '"' || next === undefined ? run + run : run;
  });
  return `"${doubled.replaceAll('"', '""')}"`;
}

/** `%NAME%` expands even inside quotes. An empty slice of `%cd%` after each sign leaves no name to expand. */
function hidePercentSigns(line: string): string {
  return line.replaceAll("%", "%%cd:~,%");
}
