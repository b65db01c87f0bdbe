import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkReports, writeReports } from "../checks/api/reports.js";
import { writeFiles } from "../workspace/files.js";
import { packageFiles, workspaceWith } from "./workspace.js";

const manifest = {
  exports: { ".": { types: "./dist/index.d.ts" }, "./more": { types: "./dist/more.d.ts" } },
};
const built = {
  "dist/index.d.ts": 'export { open, type Options as OpenOptions } from "./open.js";',
  "dist/more.d.ts": 'export { Turn } from "other"; export { open } from "./open.js";',
  "dist/limits.d.ts": "export interface Limits {\n    /** Why. */\n    maxBytes: number;\n}",
  "dist/open.d.ts": [
    'import type { Readable } from "node:stream";',
    'import type { Limits } from "./limits.js";',
    "export interface Options extends Limits {}",
    "export declare function open(options: Options): Readable;",
    "export declare const internal: 1;",
  ].join("\n"),
};

function recorded(): string {
  const workspace = workspaceWith(packageFiles("a", manifest, built));
  writeReports(workspace);
  return workspace;
}

function faultsAfter(file: keyof typeof built, from: string, to: string): string[] {
  const workspace = recorded();
  expect(built[file]).toContain(from);
  writeFiles(workspace, packageFiles("a", manifest, { [file]: built[file].replace(from, to) }));
  return checkReports(workspace);
}

test("reports each entry point's exports, and the types behind them", () => {
  expect(readFileSync(join(recorded(), "api/a.md"), "utf8").split("\n").filter(Boolean).slice(2)).toEqual([
    "## `@rollcall/a`",
    "```ts",
    'import type { Readable } from "node:stream";',
    "export function open(options: Options): Readable;",
    "interface Options extends Limits {}",
    "export { Options as OpenOptions };",
    "// Not exported, but part of the types above.",
    "interface Limits {",
    "  maxBytes: number;",
    "}",
    "```",
    "## `@rollcall/a/more`",
    "```ts",
    "export { open };",
    'export { Turn } from "other";',
    "```",
  ]);
});

test.each([
  ["a new export", "dist/index.d.ts", "open,", "open, internal,"],
  ["a change in a second entry point", "dist/more.d.ts", "Turn", "Session"],
  ["a change in a type that is not exported itself", "dist/limits.d.ts", "number", "string"],
] as const)("is stale after %s", (_, file, from, to) => {
  expect(faultsAfter(file, from, to)).toEqual([expect.stringContaining("api/a.md is stale")]);
});

test.each([
  ["a reworded comment", "dist/limits.d.ts", "Why", "Because"],
  ["a change inside", "dist/open.d.ts", "internal: 1", "internal: 2"],
] as const)("is not stale after %s", (_, file, from, to) => {
  expect(faultsAfter(file, from, to)).toEqual([]);
});

test("reports a command's flags and exit codes, and notices a report without a package", () => {
  const workspace = workspaceWith(packageFiles("cli", { bin: { rollcall: "a.js" } }));
  writeReports(workspace);
  expect(readFileSync(join(workspace, "api/cli.md"), "utf8")).toMatch(
    /rollcall run .*--format <format> \(text, quiet, json, result\).*rollcall sessions list.*130 interrupted/s,
  );
  writeFiles(workspace, { "api/gone.md": "" });
  expect(checkReports(workspace)).toEqual([expect.stringContaining("api/gone.md is stale")]);
});
