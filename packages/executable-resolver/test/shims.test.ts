import fc from "fast-check";
import { expect, test } from "vitest";
import { parseShim } from "../src/windows/parse-shim.js";
import { cmdExe, failureOf, onWindows, ownNode, shim } from "./models/disk.js";

const home = "C:\\npm\\node_modules\\agent\\";
const cli = `${home}cli.js`;
const node = "C:\\tools\\node.exe";
const targets = Object.fromEntries(
  ["cli.js", "flags.js", "vars.js", "agent.exe", "run.sh"].map((name) => [home + name, ""]),
);
const installed = (text: string) => ({ ...targets, "C:\\npm\\agent.cmd": text });
const args = ["a b", 'q"r|s', "%PATH%", "two\nlines"];

test.each([
  ["npm", node, [cli]],
  ["npm-older", node, [cli]],
  ["npm-flags", node, ["--no-warnings", `${home}flags.js`]],
  ["npm-program", `${home}agent.exe`, []],
  ["npm-shell", "C:\\tools\\sh.exe", [`${home}run.sh`]],
  ["pnpm", node, [cli]],
  ["pnpm-program", `${home}agent.exe`, []],
  ["pnpm-pinned", "C:\\pinned\\node.exe", [cli]],
])("the %s shim runs by its target, whatever its line ends", (name, command, leading) => {
  const programs = { [node]: "", "C:\\tools\\sh.exe": "", "C:\\pinned\\node.exe": "" };
  for (const text of [shim(name), `\uFEFF${shim(name).replaceAll("\r", "")}`]) {
    const { env: _, ...launch } = onWindows({ ...installed(text), ...programs }, { args });
    expect(launch).toEqual({ path: "C:\\npm\\agent.cmd", command, args: [...leading, ...args] });
  }
});

test("Node is the one beside the shim, else PATH's, else our own, and never a batch file", () => {
  const commandWith = (files: Record<string, string>) =>
    onWindows({ ...installed(shim("npm")), ...files }).command;
  expect(commandWith({ "C:\\npm\\node.exe": "", [node]: "" })).toBe("C:\\npm\\node.exe");
  expect(commandWith({ "C:\\npm\\node.cmd": "", [node]: "" })).toBe(node);
  expect(commandWith({ "C:\\tools\\node.cmd": "" })).toBe(ownNode);
});

test("pnpm's NODE_PATH goes before the caller's", () => {
  const { env } = onWindows(installed(shim("pnpm")), { env: { Path: "C:\\npm", node_path: "C:\\mine" } });
  expect(env).toEqual({ Path: "C:\\npm", node_path: "C:\\store\\node_modules;C:\\mine" });
});

test("a shim left behind by an uninstall names its missing target", () => {
  const error = failureOf(() => onWindows({ "C:\\npm\\agent.cmd": shim("npm") }));
  expect(error).toMatchObject({ code: "not-installed", message: expect.stringContaining(cli) });
});

test("a shim whose shell is missing says so", () => {
  expect(failureOf(() => onWindows(installed(shim("npm-shell")))).code).toBe("missing-interpreter");
});

test.each([
  ["sets variables", shim("npm-variables")],
  ["has an added line", `${shim("npm")}echo done\r\n`],
  ["has a fixed argument", shim("npm").replace("%*", "--acp %*")],
  ["runs its target twice", shim("pnpm-program").repeat(2)],
  ["calls another batch file", '@call "%~dp0\\other.cmd" %*'],
  ["is too long to read whole", `${shim("npm")}${"\r\n".repeat(9000)}echo done`],
])("a file that %s is left to cmd.exe", (_, text) => {
  expect(onWindows(installed(text)).command).toBe(cmdExe);
});

const shims = fc.constantFrom(...["npm", "npm-older", "npm-program", "pnpm", "pnpm-pinned"].map(shim));

test("any target name is read back exactly", () => {
  const names = fc.string({ unit: fc.constantFrom(..."aZ09 @.-_()&+é字".split("")), minLength: 1 });
  fc.assert(
    fc.property(shims, names, (text, name) => {
      const { target = "" } = parseShim(text.replaceAll("\\agent\\", `\\${name}\\`)) ?? {};
      expect(target.split("\\").slice(0, 3)).toEqual([".", "node_modules", name]);
    }),
    { seed: 3, numRuns: 300 },
  );
});

test("a damaged shim is refused, or read with no batch syntax left in it", () => {
  const junk = fc.string({ unit: fc.constantFrom(...'"%&|^()\\ \r\n\0a*'.split("")), maxLength: 4 });
  let accepted = 0;
  fc.assert(
    fc.property(shims, fc.nat(), fc.nat(6), junk, (text, position, removed, inserted) => {
      const at = position % text.length;
      const damaged = text.slice(0, at) + inserted + text.slice(at + removed);
      const parsed = parseShim(damaged);
      if (!parsed) return;
      accepted++;
      expect(damaged).toContain(`${parsed.target.replace(/^\./, "")}"`);
      expect([parsed.target, parsed.interpreter, parsed.nodePath].join("")).not.toMatch(/["%\n]/);
      expect(parsed.interpreterArgs.join("")).not.toMatch(/["%&|^]/);
    }),
    { seed: 4, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(100);
});
