import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Approve, checkApprove, RollcallError } from "../src/index.js";
import { ProtectedPaths } from "../src/permissions/protected-paths.js";
import { joinWords, splitLeadingCd, splitWords, unwrapShell } from "../src/permissions/shell/words.js";
import { matchesWildcard } from "../src/permissions/wildcard.js";
import { decide, edit, run } from "./support/judge.js";
import { folder } from "./support/rig.js";

const seeded = { seed: 11, numRuns: 500 };
const textOf = (characters: string) =>
  fc.string({ unit: fc.constantFrom(...characters.split("")), maxLength: 12 });
const awkward = textOf("ab '\"\\$`;&|<>()\n\t#{}é");

it("gives back the words that a line was joined from", () => {
  const property = fc.property(fc.array(awkward), (args) => {
    const line = joinWords(["run", ...args]);
    expect(splitWords(line)).toEqual({ words: ["run", ...args], expands: false });
    expect(unwrapShell(joinWords(["/bin/bash", "-lc", line]))).toBe(line);
    const dir = `/${args.join("")}`;
    expect(splitLeadingCd(`cd ${joinWords([dir])} && ls`)).toEqual({ dir, rest: "ls" });
  });
  fc.assert(property, seeded);
});

it("leaves a line wrapped in a shell that is not the system's", () => {
  expect(unwrapShell("./sh -c ls")).toBe("./sh -c ls");
});

it.for(['"', "'"])("reads a long line in which a %s is left open", (quote) => {
  expect(splitWords(`echo A 5${quote} nail, ${"and more text ".repeat(5000)}`)).toBeUndefined();
});

it("matches a wildcard as a regular expression would", () => {
  const property = fc.property(textOf("ab*"), textOf("ab"), (pattern, text) => {
    expect(matchesWildcard(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text));
  });
  fc.assert(property, seeded);
});

it("refuses any text as a rule with a usage error, or else can judge by it", async () => {
  const kind = fc.constantFrom("execute", "edit", "fetch", "mcp", "think", "", "all");
  const nested = fc.tuple(fc.constantFrom("(", "{a,", "[", "@(", "$(", "*", "a/", "**/"), fc.nat(3000));
  const pattern = fc.oneof(
    textOf("a/*.:\\'\"$!~(){}[]|,= \0\n"),
    nested.map(([text, depth]) => text.repeat(depth)),
  );
  const calls = [run("a b > c"), edit("a/a"), { kind: "fetch", input: { url: "https://a/" } }];
  const property = fc.asyncProperty(
    kind,
    pattern,
    fc.constantFrom("allow", "deny"),
    async (name, text, list) => {
      let approve: Approve;
      try {
        approve = checkApprove({ [list]: [`${name}:${text}`] });
      } catch (error) {
        if (error instanceof RollcallError && error.code === "invalid-option") return;
        throw error;
      }
      for (const call of calls) expect(["allow", "deny", "open"]).toContain(await decide(approve, call));
    },
  );
  await fc.assert(property, { ...seeded, numRuns: 200 });
});

// No piece starts with a slash, has `..` or `~`, or ends in `$`, and HOME is the workspace, so no line leaves the folder.
const noise = [
  "'",
  '"',
  "\\",
  "\\\n",
  "`",
  "#",
  " ",
  "\n",
  ";",
  "&",
  "(",
  ")",
  "{ ",
  " }",
  "$(",
  "$'",
  "\\'",
  "<<E",
  "\nE\n",
];
const { line } = fc.letrec<{ line: string; command: string; word: string }>((tie) => {
  const inner = (...shapes: [string, string][]) =>
    fc.tuple(fc.constantFrom(...shapes), tie("line")).map(([[open, close], text]) => open + text + close);
  const limit = { maxDepth: 3, depthIdentifier: "line" };
  const variable = fc.constantFrom(
    "",
    "",
    "",
    "",
    "CI=1 ",
    "MARK=1 ",
    "export MARK=1; ",
    "cd sub && ",
    "cd logs; ",
    "cd away; ",
  );
  const program = fc.constantFrom(
    "good",
    "good",
    "good",
    "good",
    "g'oo'd",
    "bad",
    "b\\ad",
    "ba?",
    "${A:-bad}",
  );
  return {
    word: fc.oneof(
      limit,
      {
        weight: 8,
        arbitrary: fc.constantFrom(
          "a",
          "bad",
          "'; bad'",
          "*",
          "2>&1",
          ">a",
          ">logs/a",
          "&>logs/b",
          ">&a",
          "<<<bad",
          "# bad",
        ),
      },
      inner(
        ["$(", ")"],
        ["`", "`"],
        ["'", "'"],
        ['"', '"'],
        ["<(", ")"],
        ["<<E\n", "\nE\n"],
        ["<<'E'\n", "\nE\n"],
      ),
    ),
    command: fc.oneof(
      limit,
      {
        weight: 4,
        arbitrary: fc
          .tuple(variable, program, fc.array(tie("word"), { maxLength: 2 }))
          .map(([set, name, words]) => set + [name, ...words].join(" ")),
      },
      inner(
        ["( ", " )"],
        ["{ ", "; }"],
        ["if good; then ", "; fi"],
        ["! ", ""],
        ["eval '", "'"],
        ["command ", ""],
        ["sh -c '", "'"],
      ),
    ),
    line: fc
      .tuple(
        tie("command"),
        fc.option(fc.tuple(fc.constantFrom(" && ", " || ", "; ", " | ", " & ", "\n"), tie("command"))),
      )
      .map(([first, rest]) => first + (rest?.join("") ?? "")),
  };
});
const damaged = fc
  .tuple(line, fc.array(fc.tuple(fc.nat(), fc.constantFrom(...noise)), { maxLength: 2 }))
  .map(([text, pieces]) =>
    pieces.reduce((result, [at, piece]) => {
      const index = at % (result.length + 1);
      return result.slice(0, index) + piece + result.slice(index);
    }, text),
  )
  .filter((text) => !/(?<!logs)\//.test(text));

const samples = new Set(fc.sample(damaged, { ...seeded, numRuns: 1200 }));

describe.for(["/bin/bash", "/bin/dash"])("with stub programs in %s", (shell) => {
  /** Runs each line that the policy allows. Gives what ran, as `PROGRAM FOLDER MARK`, and the files made. */
  async function runAllowed(approve: Approve) {
    const stub = (name: string) => `#!/bin/sh\necho "${name} \${PWD#"$BASE"} $MARK" >> "$BASE/ran"\n`;
    const files = {
      "bin/good": stub("good"),
      "bin/bad": stub("bad"),
      "bin/sh": `#!/bin/sh\nexec /bin/sh "$@"\n`,
    };
    const base = folder({
      ...files,
      ran: "",
      "work/sub/logs/a": "",
      "work/logs/a": "",
      "work/bad": "",
      "other/logs/a": "",
    });
    const root = join(base, "work");
    for (const name of Object.keys(files)) chmodSync(join(base, name), 0o755);
    spawnSync("ln", ["-s", join(base, "other"), join(root, "away")]);
    const scope = { protectedPaths: new ProtectedPaths([root]) };
    const lines = [];
    for (const text of samples) {
      if ((await decide(approve, run(text), root, scope)) === "allow") lines.push(text);
    }
    const listing = () =>
      ["work", "work/sub", "work/sub/logs", "other", "other/logs"].flatMap((name) =>
        readdirSync(join(base, name)).map((file) => `${name}/${file}`),
      );
    const before = listing();
    const script = lines.map((text) => `(${joinWords(["eval", text])}; wait) </dev/null`).join("\n");
    const env = { PATH: join(base, "bin"), BASE: base, HOME: root };
    spawnSync(shell, [], { input: script, cwd: root, env });
    const ran = new Set(readFileSync(join(base, "ran"), "utf8").split("\n").filter(Boolean));
    return { lines, ran: [...ran], made: listing().filter((file) => !before.includes(file)) };
  }

  it.skipIf(!existsSync(shell))(
    "what is allowed runs only allowed programs, and writes only allowed files (needs that shell)",
    async () => {
      const { lines, ran, made } = await runAllowed({ allow: ["execute:good *", "edit:logs/**"] });
      expect(lines.length).toBeGreaterThan(50);
      expect(ran).toContain("good /work/sub ");
      expect(ran.filter((entry) => !/^good \/work[/\w]* $/.test(entry) || entry.includes("away"))).toEqual(
        [],
      );
      expect(made).toEqual([]);
    },
  );

  it.skipIf(!existsSync(shell))(
    "what a deny rule leaves alone does not run its program (needs that shell)",
    async () => {
      const { lines, ran } = await runAllowed({ allow: ["all"], deny: ["execute:bad"] });
      expect(lines.length).toBeGreaterThan(150);
      expect(ran.filter((entry) => entry.startsWith("bad"))).toEqual([]);
      expect(ran).not.toEqual([]);
    },
  );
});
