import { cp } from "node:fs/promises";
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
  // The sandbox's programs run as processes of their own, and are bundled already.
  async onSuccess() {
    const built = "../../packages/acp-sandbox/dist";
    await cp(`${built}/sandbox`, "dist/sandbox", { recursive: true });
    await cp(`${built}/THIRD-PARTY-NOTICES.txt`, "dist/sandbox/THIRD-PARTY-NOTICES.txt");
  },
});
