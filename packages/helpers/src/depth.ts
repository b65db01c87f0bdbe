/** JSON.parse takes any depth, but JSON.stringify and every other recursive reader overflow the stack. */
export const MAX_DEPTH = 512;

const [QUOTE, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x22, 0x5b, 0x5d, 0x7b, 0x7d];

/** Looks at the text alone, so that nothing deep is built. A short text costs one comparison. */
export function isNestedTooDeeply(json: string, limit: number = MAX_DEPTH): boolean {
  if (json.length <= 2 * limit) return false;
  for (let index = 0, depth = 0; index < json.length; index++) {
    const code = json.charCodeAt(index);
    if (code === QUOTE) index = endOfString(json, index);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if ((code === OPEN_LIST || code === OPEN_OBJECT) && ++depth > limit) return true;
  }
  return false;
}

function endOfString(json: string, start: number): number {
  let end = json.indexOf('"', start + 1);
  while (end !== -1 && isEscaped(json, end)) end = json.indexOf('"', end + 1);
  return end === -1 ? json.length : end;
}

export function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - backslashes - 1] === "\\") backslashes++;
  return backslashes % 2 === 1;
}
