import type { Masker } from "./mask.js";

/** Fields that hold a setting or a word from a fixed list, which a reader needs as it is. */
const SETTINGS = new Set([
  ..."type kind status outcome stopReason level code of by via delivery needs".split(" "),
  ..."id turnId at expiresAt engine host cwd api model mode effort".split(" "),
]);
/** Fields whose whole contents are the agent's, names included. */
const FREE_FORM = new Set(["input", "output", "raw", "data", "answers"]);

/** A copy with the secrets in its texts hidden. Its structure, its numbers and its settings stay as they are. */
export function maskJson<Value>(value: Value, { mask, maskLong, isEmpty }: Masker): Value {
  function copy(item: unknown, isFreeForm: boolean): unknown {
    if (typeof item === "string") return mask(item);
    if (typeof item !== "object" || item === null) return item;
    if (Array.isArray(item)) return item.map((entry) => copy(entry, isFreeForm));
    if ("toJSON" in item && typeof item.toJSON === "function") return copy(item.toJSON(), isFreeForm);
    const fields = Object.entries(item).map(([key, field]) => {
      if (isFreeForm) return [mask(key), copy(field, true)];
      const isSetting = typeof field === "string" && SETTINGS.has(key);
      return [maskLong(key), isSetting ? maskLong(field) : copy(field, FREE_FORM.has(key))];
    });
    return Object.fromEntries(fields);
  }
  return isEmpty ? value : (copy(value, false) as Value);
}
