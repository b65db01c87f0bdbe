import { buildConfig } from "../../tsup.base.js";

// The part of zod in use is bundled, since its own files take longer to load than all the rest.
export default buildConfig({
  entry: ["src/index.ts", "src/internal.ts", "src/wire/internal.ts", "src/relay.ts", "src/ui.ts"],
  noExternal: ["zod"],
});
