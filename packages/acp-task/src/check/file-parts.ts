// Ways to take the part that concerns a check out of a file, and to put it into another version of that file.
import { type Fields, fieldsOf, isFields, valueAt } from "@rollcall/helpers";

/** A file that does not exist is the empty text. Both functions throw for text that they cannot parse. */
export interface SharedFile {
  /** What concerns the check, in a form that is only good for comparing. */
  part(text: string): string;
  /** One version of the file, with the check's part of another. */
  graft(partFrom: string, restFrom: string): string;
  /** Its part is tests among code, and not settings. */
  holdsTests?: boolean;
  /** That it appears changes the check, whatever it holds. */
  countsWhenNew?: boolean;
}

/** The part is the values at some keys. */
export function withKeys(
  format: { parse(text: string): unknown; stringify(value: Fields): string },
  keysOf: (values: readonly Fields[]) => readonly string[][],
): SharedFile {
  const parse = (text: string) => fieldsOf(format.parse(text));
  return {
    part(text) {
      const value = parse(text);
      const found = keysOf([value]).map((key) => [key, valueAt(value, ...key)]);
      return JSON.stringify(found.filter(([, field]) => field !== undefined));
    },
    graft(partFrom, restFrom) {
      const [from, into] = [parse(partFrom), parse(restFrom)];
      return format.stringify(
        keysOf([from, into]).reduce((all, key) => setAt(all, key, valueAt(from, ...key)), into),
      );
    },
  };
}

function setAt(fields: Fields, [name = "", ...rest]: readonly string[], value: unknown): Fields {
  const { [name]: old, ...others } = fields;
  if (value === undefined && (rest.length === 0 || !isFields(old))) return others;
  return { ...fields, [name]: rest.length === 0 ? value : setAt(fieldsOf(old), rest, value) };
}

/** The part is some sections, each of which begins at a match of `start`. */
export function withSections(start: RegExp, concernsCheck: RegExp): SharedFile {
  const pick = (text: string, wanted: boolean) =>
    text
      .split(start)
      .filter((section) => concernsCheck.test(section) === wanted)
      .map((section) => `${section.trimEnd()}\n`)
      .join("");
  return {
    part: (text) => pick(text, true),
    graft: (partFrom, restFrom) => pick(restFrom, false) + pick(partFrom, true),
  };
}

/** The part is the tests that `find` finds. `blank` takes the place of each, and `put` adds others. */
export function withTests(
  find: (text: string) => string[],
  put: (text: string, tests: string[]) => string,
  blank = "",
): SharedFile {
  return {
    holdsTests: true,
    part: (text) => find(text).join("\n"),
    graft(partFrom, restFrom) {
      const code = find(restFrom).reduce((text, test) => text.replace(test, blank), restFrom);
      const tests = find(partFrom);
      return tests.length > 0 ? put(code, tests) : code;
    },
  };
}
