import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { matchesWildcard } from "../src/permissions/command-patterns.js";
import { joinWords, readShellLine, splitLeadingCd, unwrapShell } from "../src/permissions/shell-line.js";
import { folder, onWindows } from "./support/rig.js";

const seeded = { seed: 11, numRuns: 500 };
const textOf = (characters: string) =>
  fc.string({ unit: fc.constantFrom(...characters.split("")), maxLength: 12 });
const awkward = textOf("ab '\"\\$`;&|<>()\n\t#{}é");

describe("a shell line", () => {
  it("gives back the words that it was joined from", () => {
    const property = fc.property(fc.array(awkward), (args) => {
      const line = joinWords(["run", ...args]);
      expect(readShellLine(line, "linux")).toEqual({ commands: [["run", ...args]], simple: true });
      expect(unwrapShell(joinWords(["/bin/bash", "-lc", line]))).toBe(line);
      expect(splitLeadingCd(`cd ${joinWords([`/${args.join("")}`])} && ls`)).toEqual({
        dir: `/${args.join("")}`,
        rest: "ls",
      });
    });
    fc.assert(property, seeded);
  });

  it.skipIf(onWindows)("that is called simple has the same words for sh (needs sh)", () => {
    const lines = fc
      .sample(awkward, { ...seeded, numRuns: 20_000 })
      .map((text) => `words ${text}`)
      .filter((line) => readShellLine(line, "linux").simple);
    expect(lines.length).toBeGreaterThan(1000);
    const script = [
      String.raw`words() { for word; do printf '%s\1' "$word"; done; printf '\2'; }`,
      ...lines.map((line) => joinWords(["eval", line])),
    ];
    const printed = execFileSync("sh", { input: script.join("\n"), cwd: folder(), encoding: "utf8" }).split(
      "\x02",
    );
    const bySh = lines.map((line, index) => [
      line,
      "words",
      ...(printed[index] ?? "").split("\x01").slice(0, -1),
    ]);
    expect(lines.map((line) => [line, ...readShellLine(line, "linux").commands.flat()])).toEqual(bySh);
  });

  it("is not simple on Windows where cmd.exe would see more than sh does", () => {
    for (const line of ["echo 'a & del b'", 'echo "%PATH%"', "echo a\\&b"]) {
      expect([readShellLine(line, "linux").simple, readShellLine(line, "win32").simple]).toEqual([
        true,
        false,
      ]);
    }
  });

  it("is not simple when it is too long to read", () => {
    expect(readShellLine(`echo ${"a".repeat(200_000)}`).simple).toBe(false);
  });

  it("stays wrapped in a shell that is not the system's", () => {
    expect(unwrapShell("./sh -c ls")).toBe("./sh -c ls");
  });
});

it("matches a wildcard as a regular expression would", () => {
  const property = fc.property(textOf("ab*"), textOf("ab"), (pattern, text) => {
    expect(matchesWildcard(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text));
  });
  fc.assert(property, seeded);
});

it.for(['"', "'"])("reads a long line in which a %s is left open", (quote) => {
  const line = `cat <<EOF\nA 5${quote} nail, ${"and more text ".repeat(5000)}\nEOF`;
  expect(readShellLine(line).simple).toBe(false);
});
