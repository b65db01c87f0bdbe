import { MAX_DEPTH } from "../depth.js";
import type { Masker } from "./mask.js";

/** Room for any frame inside our own records. Only a log from before frames had a limit can be deeper. */
const MAX_COPIED_DEPTH = MAX_DEPTH + 64;

/** Fields that hold a setting or a word from a fixed list, which a reader needs as it is. */
const SETTINGS = new Set([
  ..."type kind status outcome stopReason level code of by via delivery needs".split(" "),
  ..."id turnId at expiresAt engine host cwd api model mode effort".split(" "),
]);
/** Fields whose whole contents are the agent's, names included. */
const FREE_FORM = new Set(["input", "output", "raw", "data", "answers"]);

/** A copy with the secrets in its texts hidden. Its structure, its numbers and its settings stay as they are. */
export function maskJson<Value>(value: Value, { mask, maskLong, isEmpty }: Masker): Value {
  function copy(item: unknown, isFreeForm: boolean, depth: number): unknown {
    if (typeof item === "string") return mask(item);
    if (typeof item !== "object" || item === null) return item;
    if (depth > MAX_COPIED_DEPTH) return "[nested too deeply]";
    if (Array.isArray(item)) return item.map((entry) => copy(entry, isFreeForm, depth + 1));
    if ("toJSON" in item && typeof item.toJSON === "function")
      return copy(item.toJSON(), isFreeForm, depth + 1);
    const fields = Object.entries(item).map(([key, field]) => {
      if (isFreeForm) return [mask(key), copy(field, true, depth + 1)];
      const isSetting = typeof field === "string" && SETTINGS.has(key);
      return [maskLong(key), isSetting ? maskLong(field) : copy(field, FREE_FORM.has(key), depth + 1)];
    });
    return Object.fromEntries(fields);
  }
  return isEmpty ? value : (copy(value, false, 0) as Value);
}
