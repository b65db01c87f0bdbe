import { expect, test } from "vitest";
import { mergeEnv } from "../src/index.js";
import { failureOf, onWindows, ownNode } from "./models/disk.js";

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, ""]));

test("skips npm's extensionless script and the script host's types", () => {
  const files = empty("C:\\npm\\agent", "C:\\npm\\agent.js", "C:\\npm\\agent.ps1", "C:\\npm\\AGENT.CMD");
  const env = { Path: "C:\\npm", PATHEXT: ".JS;.PS1;.CMD" };
  expect(onWindows(files, { env }).path).toBe("C:\\npm\\agent.cmd");
  expect(onWindows(files, { env, command: "C:/npm/agent" }).path).toBe("C:\\npm\\agent.cmd");
  expect(failureOf(() => onWindows(empty("C:\\npm\\agent"))).code).toBe("not-executable");
});

test("goes folder by folder, and within one by PATHEXT", () => {
  expect(onWindows(empty("C:\\npm\\agent.cmd", "C:\\tools\\agent.exe")).path).toBe("C:\\npm\\agent.cmd");
  const both = empty("C:\\npm\\agent.cmd", "C:\\npm\\agent.exe");
  expect(onWindows(both).path).toBe("C:\\npm\\agent.exe");
  expect(onWindows(both, { env: { path: "C:\\npm", PathExt: ".CMD;.EXE" } }).path).toBe("C:\\npm\\agent.cmd");
});

test("searches the working folder only when asked", () => {
  const files = empty("C:\\work\\agent.exe");
  expect(failureOf(() => onWindows(files, { env: { Path: ";C:\\npm;;" } })).searched).toEqual(["C:\\npm"]);
  expect(onWindows(files, { command: ".\\agent" }).command).toBe("C:\\work\\agent.exe");
});

test("reads a quoted PATH entry", () => {
  expect(onWindows(empty("C:\\a;b\\agent.exe"), { env: { Path: 'C:\\x;"C:\\a;b"' } }).path).toBe(
    "C:\\a;b\\agent.exe",
  );
});

test("finds install folders through the child's variables", () => {
  const env = { UserProfile: "C:\\me", AppData: "C:\\me\\Roaming" };
  const [own, npm] = ["C:\\me\\.agent\\agent.exe", "C:\\me\\Roaming\\npm\\agent.exe"];
  expect(onWindows(empty(own, npm), { env }).path).toBe(npm);
  expect(onWindows(empty(own, npm), { env, dirs: ["~/.agent"] }).path).toBe(own);
});

test("runs a global package's extensionless entry under Node", () => {
  const folder = "C:\\npm\\node_modules\\@scope\\agent";
  const files = {
    [`${folder}\\package.json`]: '{"bin":"bin/run"}',
    [`${folder}\\bin\\run`]: "#!/usr/bin/env node\r\n",
  };
  expect(onWindows(files, { npmPackage: "@scope/agent" })).toMatchObject({
    command: ownNode,
    args: [`${folder}\\bin\\run`],
  });
});

test("merging leaves one key for each name on Windows alone", () => {
  const [base, overrides] = [
    { Path: "a", Temp: "t", GONE: "x" },
    { PATH: "b", TEMP: undefined, GONE: undefined },
  ];
  expect(mergeEnv(base, overrides, { platform: "win32" })).toEqual({ Path: "b" });
  expect(mergeEnv(base, overrides, { platform: "linux" })).toEqual({ Path: "a", PATH: "b", Temp: "t" });
});
