import { cp, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { relative } from "node:path";
import type { Options } from "tsup";
import { buildConfig } from "../../tsup.base.js";

type Plugin = NonNullable<Options["esbuildPlugins"]>[number];

const usesTasks = /acp-(task|queue)|chat.chat|commands.(batch|compare|mcp|tasks|worker)/;

/**
 * Keeps all that the command imports at its start in one chunk. esbuild makes a chunk for each set of lazy
 * modules that share some code, and Node pays for every chunk. So each lazy module of ours shares all of it.
 * In the same way, those that use a part of the task package share all that a task needs.
 */
const startUpChunk: Plugin = {
  name: "start-up-chunk",
  setup(build) {
    build.onResolve({ filter: /^(\.|@rollcall\/)/ }, async ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import" || resolveDir.includes("node_modules")) return undefined;
      const target = await build.resolve(path, { kind: "import-statement", resolveDir });
      return { namespace: "lazy", path: `./${relative(".", target.path)}`, errors: target.errors };
    });
    build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: [
        'import "./src/program/main.ts";',
        usesTasks.test(path) ? 'import "./src/task/run.ts";' : "",
        `export * from ${JSON.stringify(path)};`,
      ].join(""),
      resolveDir: ".",
    }));
  },
};

/** The builds of these two packages each hold a copy of zod. Their sources share one with the other packages. */
const sharedZod: Plugin = {
  name: "shared-zod",
  setup(build) {
    const filter = /^@rollcall\/(acp-client|engine-profiles)(\/.+)?$/;
    build.onResolve({ filter }, ({ path, kind }) => {
      const [, name, entry = "/index"] = filter.exec(path) ?? [];
      return build.resolve(`../../packages/${name}/src${entry}.ts`, { kind, resolveDir: "." });
    });
  },
};

/** The MCP library uses all of zod. If it shared our copy, every start would load all of it. */
const zodForMcp: Plugin = {
  name: "zod-for-mcp",
  setup(build) {
    const suffix = "?mcp";
    build.onResolve({ filter: /^(zod\b|\.)/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      const isOfMcp = path.startsWith("zod") && importer.includes("@modelcontextprotocol");
      if (!isOfMcp && pluginData !== suffix) return undefined;
      return { ...(await build.resolve(path, { kind, resolveDir })), suffix };
    });
    build.onLoad({ filter: /zod/ }, async (file) =>
      file.suffix === suffix ? { contents: await readFile(file.path), pluginData: suffix } : undefined,
    );
  },
};

/**
 * An `import` of one of these makes Node load all that it could export: for `node:util`, that includes worker threads.
 * With `require`, it loads only the parts in use.
 */
const requiredBuiltIns: Plugin = {
  name: "required-built-ins",
  setup(build) {
    const namespace = "built-in";
    build.onResolve({ filter: /^(node:)?(crypto|net|process|util)$/ }, ({ path, kind }) =>
      kind === "import-statement"
        ? { namespace, path: path.replace("node:", ""), sideEffects: false }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path }) => {
      const names = Object.keys(createRequire(import.meta.url)(path));
      const parts = names.map(
        (name) => `export const ${name} = /* @__PURE__ */ Reflect.get(all, "${name}");`,
      );
      return { contents: `const all = require("node:${path}"); export default all; ${parts.join("")}` };
    });
  },
};

export default buildConfig({
  entry: {
    rollcall: "src/rollcall.ts",
    owner: "../../packages/acp-task/dist/owner.js",
    "demo-agent": "../../packages/acp-testkit/dist/demo-agent.js",
  },
  // Parsing the bundle is the largest part of the command's own start.
  minify: true,
  clean: [".cache/**"],
  // Bundled CommonJS libraries call `require`.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  // write-file-atomic hashes this into the names of its temporary files.
  define: { __filename: "import.meta.url" },
  esbuildPlugins: [startUpChunk, sharedZod, zodForMcp, requiredBuiltIns],
  // The sandbox's programs run as processes of their own, and are bundled already.
  async onSuccess() {
    const built = "../../packages/acp-sandbox/dist";
    await cp(`${built}/sandbox`, "dist/sandbox", { recursive: true });
    await cp(`${built}/THIRD-PARTY-NOTICES.txt`, "dist/sandbox/THIRD-PARTY-NOTICES.txt");
  },
});
