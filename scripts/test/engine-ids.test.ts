import { expect, test } from "vitest";
import { checkEngineIds } from "../checks/source/engine-ids.js";
import { packageFiles, workspaceWith } from "./workspace.js";

function faultsOf(source: string, name = "acp-host") {
  return checkEngineIds(workspaceWith(packageFiles(name, {}, { "src/a.ts": source })), ["heron"]);
}

test.each([
  'if (id === "heron") quirk();',
  "const hint = `Run heron login in ${cwd}`;",
  "/^heron$/.test(id);",
  'type Id = "heron";',
  'import { heron as engine } from "@rollcall/engine-profiles";',
  'export { heron } from "@rollcall/engine-profiles";',
  'import * as all from "@rollcall/engine-profiles"; use(all.heron);',
  'const { heron } = await import("@rollcall/engine-profiles");',
])("finds the engine in %s", (source) => {
  expect(faultsOf(source)).toEqual(["packages/acp-host/src/a.ts:1: names the engine heron"]);
});

test.each([
  "// heron needs this",
  'const help = { examples: ["rollcall run heron"] };',
  'const style = "a { heron: pointer; }";',
  'const word = "herons";',
  'import { engines } from "@rollcall/engine-profiles"; let heron;',
])("passes over %s", (source) => {
  expect(faultsOf(source)).toEqual([]);
});

test.each(["engine-profiles", "canary-plugin"])("lets %s name an engine", (name) => {
  expect(faultsOf('const id = "heron";', name)).toEqual([]);
});
