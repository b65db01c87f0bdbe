import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { type ResolveOptions, resolveExecutable } from "../src/index.js";
import { failureOf } from "./models/disk.js";

let home: string;
const at = (path: string) => join(home, path);

function write(path: string, text: string, mode = 0o755): string {
  mkdirSync(dirname(at(path)), { recursive: true });
  writeFileSync(at(path), text, { mode });
  return at(path);
}

function link(path: string, target: string): void {
  mkdirSync(dirname(at(path)), { recursive: true });
  symlinkSync(target, at(path));
}

const resolve = (options: Partial<ResolveOptions> = {}) =>
  resolveExecutable({ command: "agent", cwd: home, env: { HOME: home, PATH: at("path") }, ...options });

function run(options?: Partial<ResolveOptions>): string {
  const { command, args, env } = resolve(options);
  return execFileSync(command, args, { env, cwd: home, encoding: "utf8" }).trim();
}

/** A script that prints `word`. As `node`, it shows which one was chosen. */
const says = (word: string) => `#!/bin/sh\necho ${word}\n`;
const nodeScript = "#!/usr/bin/env node\nconsole.log('own node')\n";

describe.skipIf(process.platform === "win32")("on a real disk (Windows has no shebangs or modes)", () => {
  beforeEach(() => {
    home = realpathSync(mkdtempSync(join(tmpdir(), "resolver ")));
  });
  afterEach(() => rmSync(home, { recursive: true }));

  test("walks past folders, broken links and files that cannot run", () => {
    write("a/agent/file", "");
    link("b/agent", at("b/agent"));
    write("c/agent", says("c"), 0o644);
    write("d/agent", says("d"));
    expect(run({ env: { PATH: ["a/agent/file", "a", "b", "c", "d"].map(at).join(":") } })).toBe("d");
  });

  test.each(["./My Tools/agent", "~/My Tools/agent"])("takes %s as one path", (command) => {
    write("My Tools/agent", says("here"));
    expect(run({ command })).toBe("here");
  });

  test("a script needs no permission to execute", () => {
    write("cli.mjs", nodeScript, 0o644);
    expect(run({ command: "./cli.mjs" })).toBe("own node");
  });

  test("a linked script runs by its shebang, with PATH's node", () => {
    link("path/agent", write("v22/lib/node_modules/agent/cli.mjs", nodeScript));
    write("v22/bin/node", says("beside"));
    expect(run()).toBe("beside");
    write("path/node", says("on PATH"));
    expect(run()).toBe("on PATH");
  });

  test.each([
    nodeScript,
    "#!/usr/bin/env -S A=1 node --no-warnings\n",
    '#!/bin/sh\nif true; then\n  exec node  cli.js "$@"\nfi\n',
  ])("a version manager's node is added to PATH for %j", (script) => {
    write("path/agent", script);
    const node = write(".nvm/versions/node/v22.0.0/bin/node", says("nvm"));
    expect(run()).toBe("nvm");
    expect(resolve().env.PATH).toBe(`${at("path")}:${dirname(node)}`);
  });

  test("an agent under an unselected version runs with that version", () => {
    const prefix = ".nvm/versions/node/v24.0.0";
    link(`${prefix}/bin/agent`, write(`${prefix}/lib/node_modules/agent/cli.js`, nodeScript));
    write(`${prefix}/bin/node`, says("24"));
    write("path/node", says("20"));
    expect(run()).toBe("24");
  });

  test("finds a global package's entry that was never linked", () => {
    const folder = ".npm-global/lib/node_modules/@scope/tool";
    write(".local/lib/node_modules/@scope/tool/package.json", "{ half");
    write(`${folder}/package.json`, '\uFEFF{\r\n"bin":{"agent":"cli.js"}}');
    write(`${folder}/cli.js`, nodeScript, 0o644);
    expect(run({ npmPackage: "@scope/tool" })).toBe("own node");
    const error = failureOf(() => resolve({ command: "other", npmPackage: "@scope/tool" }));
    expect(error.searched).toContain(at(folder));
  });

  test("a missing command lists where it was looked for", () => {
    const error = failureOf(() => resolve({ dirs: ["~/.agent/bin"] }));
    expect(error.code).toBe("not-installed");
    expect(error.searched.slice(0, 2)).toEqual([at("path"), at(".agent/bin")]);
  });

  test.each([
    ["missing-interpreter", 'needs "node"', nodeScript, 0o755],
    ["missing-interpreter", "/absent/python", "#!/absent/python\n", 0o755],
    ["missing-interpreter", "CRLF", "#!/bin/sh\r\n", 0o755],
    ["not-executable", "chmod +x", says("no"), 0o644],
  ])("%s: %s", (code, words, script, mode) => {
    write("path/agent", script, mode);
    expect(failureOf(resolve)).toMatchObject({ code, message: expect.stringContaining(words) });
  });

  test.each([
    ["not-installed", { command: "" }],
    ["not-installed", { command: "./absent" }],
    ["not-executable", { command: "./path" }],
    ["missing-cwd", { cwd: "/absent/folder" }],
    ["missing-cwd", { cwd: process.execPath }],
    ["unsafe-argument", { args: ["a\0b"] }],
  ])("%s for %j", (code, options) => {
    write("path/agent", says("ok"));
    expect(failureOf(() => resolve(options)).code).toBe(code);
  });
});
