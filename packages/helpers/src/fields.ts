// Readers for JSON of unknown shape. Updates are too frequent for a schema, so their fields are checked with these.

export type Fields = Readonly<Record<string, unknown>>;

const noFields: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : noFields;
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

/** The objects in a list. Any other entry is left out. */
export function entriesOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

/** The value at this path of keys, if there is one. */
export function valueAt(value: unknown, ...path: readonly string[]): unknown {
  return path.reduce((inner, key) => fieldsOf(inner)[key], value);
}

export function textAt(value: unknown, ...path: readonly string[]): string | undefined {
  return textOf(valueAt(value, ...path));
}

export function numberAt(value: unknown, ...path: readonly string[]): number | undefined {
  return numberOf(valueAt(value, ...path));
}

export function listAt(value: unknown, ...path: readonly string[]): readonly unknown[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** Returns nothing for text that is not JSON, is only the start of it, or is nested too deeply. */
export function parseJson(text: string | undefined, maxDepth?: number): unknown {
  try {
    return text === undefined || isNestedTooDeeply(text, maxDepth) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function withoutUndefined<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as Value;
}

/** Looks up a name that came from outside, so that `constructor` and `__proto__` find nothing. */
export function lookUp<Value>(
  table: Readonly<Record<string, Value>> | undefined,
  name: string,
): Value | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}

export function pick<Value extends object>(value: Value, names: readonly string[]): Partial<Value> {
  return Object.fromEntries(Object.entries(value).filter(([name]) => names.includes(name))) as Value;
}

export function omit<Value extends object>(value: Value, names: readonly string[]): Partial<Value> {
  return Object.fromEntries(Object.entries(value).filter(([name]) => !names.includes(name))) as Value;
}

/** Whether a value holds no function and no instance of a class, and so can be sent to another process. */
export function isData(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "function";
  const isPlain = [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && Object.values(value).every(isData);
}

/** About how many bytes a value takes as JSON, found without writing it out. Keys and escapes are not counted. */
export function byteSizeOf(value: unknown): number {
  let size = 8;
  if (typeof value === "string") return size + Buffer.byteLength(value);
  if (typeof value === "object" && value !== null) {
    for (const member of Object.values(value)) size += byteSizeOf(member);
  }
  return size;
}

/** Writes a path as JavaScript would: `engines["My Agent"].args[0]`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const steps = path.map((key) =>
    typeof key === "string" && /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join("").replace(/^\./, "");
}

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
