import { buildConfig } from "../../tsup.base.js";

// The part of zod in use is bundled, since its own files take longer to load than Node takes to start.
export default buildConfig({
  entry: ["src/index.ts", "src/recipes.ts", "src/internal.ts", "src/options/internal.ts"],
  noExternal: ["zod"],
});
