import { cp } from "node:fs/promises";
import { relative } from "node:path";
import type { Options } from "tsup";
import { buildConfig } from "../../tsup.base.js";

/**
 * Keeps all that the command imports at its start in one chunk. esbuild makes a chunk for each set of lazy
 * modules that share some code, and Node pays for every chunk. So each lazy module of ours shares all of it.
 */
const startUpChunk: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "start-up-chunk",
  setup(build) {
    build.onResolve({ filter: /^(\.|@rollcall\/)/ }, async ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import" || resolveDir.includes("node_modules")) return undefined;
      const target = await build.resolve(path, { kind: "import-statement", resolveDir });
      return { namespace: "lazy", path: `./${relative(".", target.path)}`, errors: target.errors };
    });
    build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `import "./src/program/main.ts"; export * from ${JSON.stringify(path)};`,
      resolveDir: ".",
    }));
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
  // Bundled CommonJS libraries call `require`.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  // write-file-atomic hashes this into the names of its temporary files.
  define: { __filename: "import.meta.url" },
  esbuildPlugins: [startUpChunk],
  // The sandbox's programs run as processes of their own, and are bundled already.
  async onSuccess() {
    const built = "../../packages/acp-sandbox/dist";
    await cp(`${built}/sandbox`, "dist/sandbox", { recursive: true });
    await cp(`${built}/THIRD-PARTY-NOTICES.txt`, "dist/sandbox/THIRD-PARTY-NOTICES.txt");
  },
});
