import { buildConfig } from "../../tsup.base.js";

// For a plain `node20`, esbuild drops the import attributes without which Node refuses JSON.
export default buildConfig({ target: "node20.19", entry: ["src/index.ts", "src/internal.ts"] });
