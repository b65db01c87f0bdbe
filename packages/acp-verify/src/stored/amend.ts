import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, parse } from "jsonc-parser";

const formattingOptions = { insertSpaces: true, tabSize: 2 };

/** Makes JSON text hold `value` by editing only what differs, so that its comments and line ends stay. */
export function amend(text: string, value: unknown): string {
  let amended = text;

  function visit(path: JSONPath, before: unknown, after: unknown, place: number) {
    if (isDeepStrictEqual(before, after)) return;
    if (isRecord(before) && isRecord(after)) {
      // Additions come first, so that no object is emptied on the way.
      const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
      for (const [index, key] of [...keys].entries()) visit([...path, key], before[key], after[key], index);
    } else {
      const getInsertionIndex = (keys: string[]) => Math.min(place, keys.length);
      amended = applyEdits(amended, modify(amended, path, after, { formattingOptions, getInsertionIndex }));
    }
  }

  visit([], parse(text), JSON.parse(JSON.stringify(value)), 0);
  return amended;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
