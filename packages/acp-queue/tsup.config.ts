import { buildConfig } from "../../tsup.base.js";

export default buildConfig({ entry: ["src/index.ts"] });
