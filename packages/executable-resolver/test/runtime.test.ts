import { expect, test } from "vitest";
import { onWindows, ownNode } from "./models/disk.js";

const electron = { path: "C:\\app\\Editor.exe", electron: true };
const node = "C:\\tools\\node.exe";
const files = { "C:\\work\\cli.js": "", [electron.path]: "" };

test.each(["js", "cjs", "mjs"])("a .%s file runs under our own Node", (extension) => {
  const script = `C:\\work\\cli.${extension}`;
  expect(onWindows({ [script]: "", [node]: "" }, { command: script, args: ["acp"] })).toMatchObject({
    command: ownNode,
    args: [script, "acp"],
  });
});

test("under Electron a real Node is preferred, and the variable does not leak", () => {
  const env = { Path: "C:\\tools", ELECTRON_RUN_AS_NODE: "1" };
  const launch = onWindows({ ...files, [node]: "" }, { command: "./cli.js", runtime: electron, env });
  expect([launch.command, launch.env]).toEqual([node, { Path: "C:\\tools" }]);
});

test.each(["./cli.js", electron.path])("Electron acts as Node for %s", (command) => {
  const env = {};
  const launch = onWindows(files, { command, runtime: electron, env });
  expect([launch.command, launch.env, env]).toEqual([electron.path, { ELECTRON_RUN_AS_NODE: "1" }, {}]);
});
