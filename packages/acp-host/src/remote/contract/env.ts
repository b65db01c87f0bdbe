/** JSON has no `undefined`, so `null` stands for a variable to unset. */
export type WireEnv = Readonly<Record<string, string | null>>;

export function envToWire(env: Readonly<Record<string, string | undefined>> = {}): WireEnv {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value ?? null]));
}

export function envFromWire(env: WireEnv = {}): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value ?? undefined]));
}
