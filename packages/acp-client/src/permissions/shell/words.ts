// Quoting and unquoting one command's words, for rules and for the wrappers that agents put around a line.
// This must be ready at once, so it does without the parser. What a line does is decided in read-script.ts.

// No repeat holds another that matches the same text, or a quote left open would take exponential time.
const token =
  /'([^']*)'|"([^"\\]*(?:\\[^\n][^"\\]*)*)"|\\([^\n])|([ \t]+)|([^'"\\;&|()`\n\r<> \t]+)|[\s\S]/gy;
export const systemShell: RegExp = /^(?:\/(?:usr\/(?:local\/)?|opt\/homebrew\/)?bin\/)?(?:ba|z|da)?sh$/;

export const longestLine: number = 128 * 1024;

export interface Words {
  /** Quotes removed. */
  words: string[];
  /** Whether a `$`, a backtick or a list in braces would change them. */
  expands: boolean;
}

/** Gives nothing if the text has an operator, a redirection, a comment or an open quote. */
export function splitWords(text: string): Words | undefined {
  if (text.length > longestLine) return undefined;
  const words: string[] = [];
  let expands = false;
  let inWord = false;
  for (const [, single, double, escaped, space, plain] of text.trim().matchAll(token)) {
    if (space === undefined) {
      const piece = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain;
      if (piece === undefined || (!inWord && plain?.startsWith("#"))) return undefined;
      expands ||= /[$`]/.test(double?.replace(/\\./gs, "") ?? "") || /\$|\{[^{},.]*[,.]/.test(plain ?? "");
      words.push((inWord ? words.pop() : "") + piece);
    }
    inWord = space === undefined;
  }
  return { words, expands };
}

export function joinWords(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(" ");
}

/** `bash -lc 'LINE'` is LINE. */
export function unwrapShell(line: string): string {
  const { words: [shell = "", ...rest] = [], expands } = splitWords(line) ?? {};
  const inner = rest.pop();
  const wraps = !expands && systemShell.test(shell) && /^(?:-l )?-l?c$/.test(rest.join(" "));
  return wraps && inner !== undefined ? inner : line;
}

/** Splits `cd DIR && LINE`, which is how some agents give a command its folder. */
export function splitLeadingCd(line: string): { dir?: string; rest: string } {
  const [prefix, quoted] = /^cd ((?:'[^']*'|\\'|"'"|[\w./-])+) && /.exec(line) ?? [];
  const dir = quoted && splitWords(quoted)?.words[0];
  return prefix && dir && !/^[-~]/.test(dir) ? { dir, rest: line.slice(prefix.length) } : { rest: line };
}

/** The same text for two lines that differ only in how their words are quoted. */
export function normalizeLine(line: string, platform: string = process.platform): string {
  const split = splitWords(line);
  // Quotes decide whether a pattern, a `~` or an assignment is expanded, and cmd.exe reads them differently.
  const quotesMatter = /[*?[{~]|^\s*\S*=/.test(line) || (platform === "win32" && /[&|<>^%!]/.test(line));
  return split && !split.expands && !quotesMatter ? joinWords(split.words) : line.trim();
}

export interface CommandPattern {
  /** The `NAME=VALUE` words ahead of the program. */
  variables: string[];
  words: string[];
}

export function readCommandPattern(pattern: string): CommandPattern {
  const all = splitWords(pattern)?.words ?? [pattern];
  const program = all.findIndex((word) => !/^\w+=/.test(word));
  const count = program < 0 ? all.length : program;
  return { variables: all.slice(0, count), words: all.slice(count) };
}
