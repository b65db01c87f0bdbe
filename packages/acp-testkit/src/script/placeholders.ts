import { mapStrings } from "../map-strings.js";
import type { Fields } from "../server/types.js";

const placeholder = /\{\{([\w.]+)\}\}/g;

export function lookUp(path: string, scope: Fields): unknown {
  return path.split(".").reduce<unknown>((value, key) => (value as Fields | undefined)?.[key], scope);
}

/** A string that is one placeholder becomes the value itself, so that an id keeps its type. */
export function fill<Value>(value: Value, scope: Fields): Value {
  return mapStrings(value, (text) => {
    const whole = /^\{\{([\w.]+)\}\}$/.exec(text)?.[1];
    if (whole !== undefined) return lookUp(whole, scope);
    return text.replace(placeholder, (_, path: string) => asText(lookUp(path, scope)));
  });
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
