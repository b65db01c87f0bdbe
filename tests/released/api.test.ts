import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { expect, it } from "vitest";
import { commandSurface } from "../../scripts/checks/api/command-surface.js";
import { typeErrors } from "../../scripts/workspace/type-check.js";
import { readFixture, runInProject, userProject } from "./project.js";

const program = readFileSync(new URL("program.ts", import.meta.url), "utf8");
const released = Object.entries<{ values: string[]; types: string[] }>(
  JSON.parse(readFixture("exports.json")),
);

it("still compiles a program of the first release, and has every type that it exported", async () => {
  const imports = released.map(([specifier, { values, types }], index) => [
    `exports-${index}.ts`,
    `export type { ${[...values, ...types].join(", ")} } from "${specifier}";`,
  ]);
  expect(await typeErrors(userProject(), { "program.ts": program, ...Object.fromEntries(imports) })).toEqual(
    [],
  );
});

it("still runs that program, and has every value that was exported", async () => {
  // A module that names a missing export does not load.
  const imports = released.map(([specifier, { values }], index) => {
    const names = values.map((name) => `${name} as ${name}${index}`);
    return `export { ${names.join(", ")} } from "${specifier}";\n`;
  });
  const code = imports.join("") + transformSync(program, { loader: "ts" }).code;
  expect(await runInProject(userProject({ "program.js": code }), ["program.js"])).toBe("Everything worked");
});

it("still has every command, flag, choice and exit code", () => {
  const today = new Set(promisesIn(commandSurface()));
  const promised = promisesIn(readFixture("commands.txt"));
  expect(promised).toContain("rollcall run --format json");
  expect(promised.filter((promise) => !today.has(promise))).toEqual([]);
});

/** One line for each thing that a script can rely on. What help calls a value is not among them. */
function promisesIn(surface: string): string[] {
  return surface.split("\n\n").flatMap((block) => {
    const [heading = "", ...lines] = block.trim().split(/\n +/);
    const command = heading.replace(/ [[<].*/, "");
    const promises = lines.flatMap((line) => {
      const [, flag, value, notes = ""] = /^(--\S+)( <.*>)?(.*)$/.exec(line) ?? [];
      if (!flag) return [line];
      return [
        value ? `${flag} VALUE` : flag,
        ...(notes.match(/[\w-]+/g) ?? []).map((note) => `${flag} ${note}`),
      ];
    });
    return [command, ...promises.map((promise) => `${command} ${promise}`)];
  });
}
