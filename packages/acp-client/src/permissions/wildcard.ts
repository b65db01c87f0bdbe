/** Whether a deny rule covers something. `maybe` is for what cannot be told before it runs. */
export type Match = "yes" | "maybe" | "no";

export function strongest(matches: readonly Match[]): Match {
  if (matches.includes("yes")) return "yes";
  return matches.includes("maybe") ? "maybe" : "no";
}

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

/** A `*` can span several words, and a last `*` also matches when no word is left. */
export function matchesWords(pattern: readonly string[], words: readonly string[]): boolean {
  // Joined by a character that no word holds, so that `"a b"` is not `a b`.
  const text = words.join("\0");
  const withoutArguments = pattern.at(-1) === "*" && matchesWildcard(pattern.slice(0, -1).join("\0"), text);
  return withoutArguments || matchesWildcard(pattern.join("\0"), text);
}
