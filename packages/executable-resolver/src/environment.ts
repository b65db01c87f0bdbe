export type Environment = Readonly<Record<string, string | undefined>>;

/**
 * Lays `overrides` over `base`; an `undefined` value removes a variable.
 * Windows ignores case, so there one key is left for each name, in its first spelling.
 */
export function mergeEnv(
  base: Environment,
  overrides: Environment = {},
  { platform = process.platform }: { platform?: string | undefined } = {},
): Record<string, string> {
  const merged = new Map<string, [name: string, value: string]>();
  for (const [name, value] of [...Object.entries(base), ...Object.entries(overrides)]) {
    const key = platform === "win32" ? name.toUpperCase() : name;
    if (value === undefined) merged.delete(key);
    else merged.set(key, [merged.get(key)?.[0] ?? name, value]);
  }
  return Object.fromEntries(merged.values());
}
