import { expect, test } from "vitest";
import { checkLayers } from "../checks/source/layers.js";
import { packageFiles, workspaceWith } from "./workspace.js";

const sdk = "@agentclientprotocol/sdk";
const client = {
  dependencies: { "@rollcall/acp-transport": "*", "@rollcall/executable-resolver": "*", zod: "*" },
  devDependencies: { "@rollcall/acp-testkit": "*", [sdk]: "*", leven: "*" },
};

function faultsOf(files: Record<string, string>, manifest: object = client, name = "acp-client") {
  return checkLayers(workspaceWith(packageFiles(name, manifest, files)));
}

test("accepts what is below, directly or not, and the SDK's types", () => {
  const source = `
    import "node:fs";
    import "zod/mini";
    import "./b.js";
    import "@rollcall/executable-resolver";
    import type { A } from "${sdk}";
    export type { B } from "${sdk}";
    type C = import("${sdk}").C;
    // import "@rollcall/acp-host";
    const text = 'import "@rollcall/acp-host"';`;
  expect(faultsOf({ "src/a.ts": source, "test/a.ts": 'import "@rollcall/acp-testkit";' })).toEqual([]);
});

test.each([
  ['import "@rollcall/acp-probe";', "imports @rollcall/acp-probe, which is not below it"],
  ['import type { A } from "@rollcall/acp-host/setup";', "imports @rollcall/acp-host, which is not below it"],
  ['export * from "@rollcall/acp-testkit";', "imports @rollcall/acp-testkit, which is not below it"],
  ['await import("@rollcall/acp-probe");', "imports @rollcall/acp-probe, which is not below it"],
  ['import "../../acp-probe/src/index.js";', "../../acp-probe/src/index.js is outside the package"],
  [`import { a } from "${sdk}";`, "loads the SDK; use `import type`"],
  [`import { type A } from "${sdk}";`, "loads the SDK; use `import type`"],
  ['import "execa";', "execa is not a declared dependency"],
  ['import "leven";', "leven is not a declared dependency"],
])("refuses %s in the client", (source, fault) => {
  expect(faultsOf({ "src/a.ts": `// é\n${source}` })).toEqual([`packages/acp-client/src/a.ts:2: ${fault}`]);
});

test("refuses a test's undeclared import", () => {
  expect(faultsOf({ "test/a.ts": 'import "execa";' })).toEqual([
    expect.stringContaining("execa is not a declared"),
  ]);
});

test.each(["dependencies", "peerDependencies", "devDependencies"])("refuses %s on a layer above", (field) => {
  expect(faultsOf({}, { [field]: { "@rollcall/acp-probe": "*" } })).toEqual([
    "packages/acp-client/package.json: depends on @rollcall/acp-probe, which is not below it",
  ]);
});

test("refuses a package that the table does not know", () => {
  expect(faultsOf({}, {}, "newcomer")).toEqual([expect.stringContaining("has no row")]);
});

test("lets a build that ships the licences bundle a library, and only the command a sibling", () => {
  const source = { "src/a.ts": 'import "leven"; import "@rollcall/acp-transport";' };
  const manifest = {
    scripts: { build: "tsup && tsx write-notices.ts" },
    devDependencies: { leven: "*", "@rollcall/acp-transport": "*" },
  };
  expect(faultsOf(source, manifest)).toEqual([expect.stringContaining("acp-transport is not a declared")]);
  expect(faultsOf(source, { ...manifest, bin: { rollcall: "a.js" } }, "cli")).toEqual([]);
});
