import { buildConfig } from "../../tsup.base.js";

export default buildConfig({
  entry: {
    rollcall: "src/rollcall.ts",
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
});
