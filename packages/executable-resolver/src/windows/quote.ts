/**
 * The text that follows `cmd.exe /s /c`, which strips the outer pair of quotes.
 *
 * A batch file parses its arguments again each time it passes them on, and a caret lasts for one parse only.
 * So nothing is escaped with carets: every word stays inside balanced quotes, where `&|<>()^` are plain text.
 */
export function batchCommandLine(file: string, args: readonly string[]): string {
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
