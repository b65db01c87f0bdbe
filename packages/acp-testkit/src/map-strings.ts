/** Copies a JSON value with each string in it replaced. */
export function mapStrings<Value>(value: Value, replace: (text: string) => unknown): Value {
  return JSON.parse(JSON.stringify(value), (_, entry: unknown) =>
    typeof entry === "string" ? replace(entry) : entry,
  );
}
