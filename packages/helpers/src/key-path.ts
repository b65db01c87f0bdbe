/** Writes a path as JavaScript would: `engines["My Agent"].args[0]`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const steps = path.map((key) =>
    typeof key === "string" && /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join("").replace(/^\./, "");
}
