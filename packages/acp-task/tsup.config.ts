import { buildConfig } from "../../tsup.base.js";

export default buildConfig({ entry: ["src/index.ts", "src/internal.ts", "src/mcp.ts", "src/owner.ts"] });
