import { buildConfig } from "../../tsup.base.js";

export default buildConfig({
  entry: ["src/index.ts", "src/setup.ts", "src/worker.ts", "src/link/internal.ts", "src/spec/internal.ts"],
});
