import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, parse } from "jsonc-parser";

const formattingOptions = { insertSpaces: true, tabSize: 2 };

/** Makes JSON text hold `value` by editing only what differs, so that its comments and line ends stay. */
export function amend(text: string, value: unknown): string {
  let amended = text;

  function visit(path: JSONPath, before: unknown, after: unknown, follows?: string | number) {
    if (isDeepStrictEqual(before, after)) return;
    const [was, is] = [membersOf(before), membersOf(after)];
    // A list that shrinks is written anew, since its comments would end up beside the wrong items.
    if (was && is && is.size >= (Array.isArray(after) ? was.size : 1)) {
      // Additions come first, so that no object is emptied on the way.
      const keys = [...new Set([...is.keys(), ...was.keys()])];
      for (const [index, key] of keys.entries())
        visit([...path, key], was.get(key), is.get(key), keys[index - 1]);
    } else {
      const getInsertionIndex = (keys: string[]) => keys.findIndex((key) => key === follows) + 1;
      amended = applyEdits(amended, modify(amended, path, after, { formattingOptions, getInsertionIndex }));
    }
  }

  visit([], parse(text), JSON.parse(JSON.stringify(value)));
  return amended;
}

function membersOf(value: unknown): Map<string | number, unknown> | undefined {
  if (Array.isArray(value)) return new Map(value.entries());
  return typeof value === "object" && value !== null ? new Map(Object.entries(value)) : undefined;
}
