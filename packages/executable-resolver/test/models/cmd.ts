// A small model of what happens to a command line between `spawn` and a program behind a batch file.

/** `%NAME%` and `%NAME:~,%` on a command line: where the name is unknown, the first sign stays as text. */
export function expandVariables(line: string, variables: Record<string, string>): string {
  let result = "";
  for (let at = 0; at < line.length; at++) {
    const [whole = "", name = "", emptySlice] = /^%([^%:]+)(:~,)?%/.exec(line.slice(at)) ?? [];
    const value = variables[name.toUpperCase()];
    if (value === undefined) result += line.charAt(at);
    else {
      result += emptySlice ? "" : value;
      at += whole.length - 1;
    }
  }
  return result;
}

/** One pass of cmd.exe: each quote toggles; outside quotes a caret escapes and an operator is syntax. */
export function parseSpecials(line: string): string {
  let result = "";
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    if (character === '"') quoted = !quoted;
    if (!quoted && "&|<>()".includes(character)) throw new Error(`cmd.exe reads ${character} as syntax`);
    result += !quoted && character === "^" ? line.charAt(++at) : character;
  }
  return result;
}

/** Both splitters read `""` inside quotes as one quote, but CommandLineToArgvW also ends the quoting there. */
export function splitArguments(line: string, rules: "C runtime" | "CommandLineToArgvW"): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    if (!quoted && /[ \t]/.test(line.charAt(at))) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word ??= "";
    const backslashes = /^(\\*)"/.exec(line.slice(at))?.[1]?.length;
    if (backslashes === undefined) {
      word += line.charAt(at);
      continue;
    }
    word += "\\".repeat(Math.floor(backslashes / 2));
    at += backslashes;
    if (backslashes % 2 === 1) word += '"';
    else if (quoted && line[at + 1] === '"') {
      word += line.charAt(++at);
      quoted = rules === "C runtime";
    } else quoted = !quoted;
  }
  return word === undefined ? words : [...words, word];
}
