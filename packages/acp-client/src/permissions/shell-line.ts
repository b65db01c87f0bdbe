export interface ShellLine {
  /** The words of each command in it, quotes removed. For a line that is not simple this is a best effort. */
  commands: string[][];
  /** One command, with no operator, redirection or expansion: its words are all that it does. */
  simple: boolean;
}

// No repeat holds another that matches the same text, or a quote left open would take exponential time.
const token =
  /'([^']*)'|"([^"\\]*(?:\\[\s\S][^"\\]*)*)"|\\([\s\S])|([;&|()`\n\r<>])|([ \t]+)|([^'"\\;&|()`\n\r<> \t]+)|[\s\S]/gy;
const longestLine = 128 * 1024;
const systemShell = /^(?:\/(?:usr\/(?:local\/)?|opt\/homebrew\/)?bin\/)?(?:ba|z|da)?sh$/;

export function readShellLine(line: string, platform: string = process.platform): ShellLine {
  if (line.length > longestLine) return { commands: [], simple: false };
  // cmd.exe knows no single quotes or backslashes, and expands inside double quotes.
  let simple = platform !== "win32" || !/[&|<>^%!]/.test(line);
  const commands: string[][] = [[]];
  let word: string | undefined;
  const endWord = () => {
    if (word !== undefined) commands.at(-1)?.push(word);
    word = undefined;
  };

  for (const [, single, double, escaped, operator, space, plain] of line.trim().matchAll(token)) {
    if (space !== undefined || operator !== undefined) endWord();
    if (space !== undefined) continue;
    if (operator !== undefined) commands.push([]);
    const expands = /[$`]/.test(double ?? "") || /[${]/.test(plain ?? "") || escaped === "\n";
    const globsItsName = commands.at(-1)?.length === 0 && /[*?[]/.test(plain ?? "");
    // In a comment a quote opens nothing, so what looks quoted on the next line would run.
    const comments = word === undefined && plain?.startsWith("#");
    const text = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain;
    if (text === undefined || expands || globsItsName || comments) simple = false;
    if (text !== undefined) word = (word ?? "") + text;
  }
  endWord();
  const found = commands.filter((words) => words.length > 0);
  return { commands: found, simple: simple && found.length === 1 };
}

export function joinWords(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(" ");
}

/** `bash -lc 'LINE'` is LINE. */
export function unwrapShell(line: string): string {
  const { commands, simple } = readShellLine(line, "linux");
  const [shell = "", ...rest] = commands[0] ?? [];
  const inner = rest.pop();
  const wraps = simple && systemShell.test(shell) && /^(?:-l )?-l?c$/.test(rest.join(" "));
  return wraps && inner !== undefined ? inner : line;
}

/** Splits `cd DIR && LINE`, which is how some agents give a command its folder. */
export function splitLeadingCd(line: string): { dir?: string; rest: string } {
  const [prefix, quoted] = /^cd ((?:'[^']*'|\\'|[\w./-])+) && /.exec(line) ?? [];
  const dir = quoted && readShellLine(quoted, "linux").commands[0]?.[0];
  return prefix && dir ? { dir, rest: line.slice(prefix.length) } : { rest: line };
}

/** Whether two lines run the same thing, however their words are quoted. */
export function isSameLine(left: string, right: string): boolean {
  const [a, b] = [left, right].map((line) => {
    const { commands, simple } = readShellLine(line);
    // Quotes decide whether a pattern, a `~` or an assignment is expanded.
    return simple && !/[*?[~]|^\s*\S*=/.test(line) ? joinWords(commands.flat()) : line.trim();
  });
  return a === b;
}
