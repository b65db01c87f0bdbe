// Source files that hold their own tests, in Rust, Python and JavaScript.
import { graftRustTests, rustTests } from "./code-blocks.js";
import type { SharedFile } from "./shared-files.js";

/** `put` adds tests to a text from which all have been taken. */
function withTests(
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

/** Vitest's `if (import.meta.vitest) { … }`. */
export const inSourceTests: SharedFile = withTests(
  (text) => text.match(/^if \(import\.meta\.vitest\).*(?:\r?\n(?:[ \t].*)?$)*(?:\r?\n\})?/gm) ?? [],
  (code, tests) => [code, ...tests].join("\n"),
);

/** Besides docstrings, doctest runs the texts in a module's `__test__`. */
export const doctests: SharedFile = withTests(
  (text) =>
    text.match(/[rR]?("""|''')(?:\\[^]|[^\\])*?\1/g)?.filter((literal) => literal.includes(">>> ")) ?? [],
  (code, tests) => {
    const table = `\n__test__ = {${tests.map((test, index) => `"${index}": ${test}`).join(", ")}}\n`;
    return code.replace(/^if __name__|(?![^])/m, (main) => table + main);
  },
  '""',
);

/** unittest loads every `test*.py`, but `testimonials.py` is no test. */
export const unittestModule: SharedFile = withTests(
  (text) => (text.includes("TestCase") ? [text] : []),
  (_, tests) => tests.join(""),
);

const rustExamples = withTests(
  (text) => text.match(/^[ \t]*\/\/[/!] *```.*(?:\r?\n[ \t]*\/\/[/!].*)*?\r?\n[ \t]*\/\/[/!] *```.*/gm) ?? [],
  (code, tests) =>
    code + tests.map((test) => `\n${test.replaceAll("//!", "///")}\nconst _: () = ();\n`).join(""),
);

/** Its test items, and the examples in its documentation. */
export const rust: SharedFile = {
  holdsTests: true,
  part: (text) => rustTests(text) + rustExamples.part(text),
  graft: (partFrom, restFrom) => rustExamples.graft(partFrom, graftRustTests(partFrom, restFrom)),
};
