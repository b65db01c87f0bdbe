import fc from "fast-check";
import { expect, test } from "vitest";
import { graftRustTests, rustTests } from "../../src/check/code-blocks.js";
import { followLine } from "../../src/check/follow-line.js";
import { repositoryAt, temporaryFolder } from "../repository.js";

const settings = { seed: 1, numRuns: 200 };
const joined = (pieces: string[], separator: string) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((list) => list.join(separator));

test("a Rust file takes the tests of another, whatever its strings and comments hold", () => {
  const rust = joined(
    [
      "fn a<'x>(s: &'x str) -> char { '}' }",
      'const B: &str = r#"#[test] "{"#;',
      "// #[cfg(test)] {",
      "/* } */ use std::{fmt, io};",
      "#[cfg(not(test))] fn c() { let _ = [0; 2]; }",
      '#[test]\n#[ignore] fn d() { assert!(true, "\\"}"); }',
      "#[cfg(all(unix, test))] mod tests { #[test] fn e() {} }",
      "#[cfg(test)] mod more;",
    ],
    "\n",
  );
  const withoutComments = (text: string) => text.replace(/\/\/.*|\s/g, "");
  fc.assert(
    fc.property(rust, rust, (one, other) => {
      const nested = (text: string) => `pub mod inner {\n${text}\n}`;
      const grafted = graftRustTests(nested(one), nested(other));
      expect(withoutComments(rustTests(grafted))).toBe(withoutComments(rustTests(nested(one))));
      expect(grafted.split("fn c()").length).toBe(other.split("fn c()").length);
    }),
    settings,
  );
});

test("any line is followed to an end, and only to paths in the work tree", () => {
  const root = temporaryFolder();
  repositoryAt(root).write({
    "package.json": JSON.stringify({
      scripts: { test: "npm test && make && cd a && npm run loop", loop: "sh ./a.sh" },
    }),
    Makefile: "A = $(A) $(A)\ninclude Makefile\n%: %.a %.b\nall: all\n\t$(A)\n\tmake -C a\n\tmake\n",
    "a.sh": "cd a; sh ../a.sh; . ../../outside.sh",
    "a/Makefile": "all:\n\tmake -C ..\n",
  });
  const words = `npm pnpm run test make -C -f sh -c node python -m cd .. / a a.sh ./a.sh a.sh/x && | ; ( ) ' " $( $A * [ < > A=a --config`;
  fc.assert(
    fc.property(joined(words.split(" "), " "), (line) => {
      const { files, folders, makefiles } = followLine(line, {
        root,
        cwd: ".",
        files: [],
      });
      expect([...files, ...folders, ...makefiles].filter((path) => /^\/|^\.\.(?:\/|$)/.test(path))).toEqual(
        [],
      );
    }),
    settings,
  );
});
