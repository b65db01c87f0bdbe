import { buildConfig } from "../tsup.base.js";

// Each program is one plain file, and loads the packages from their builds as a user's program would.
const shared = {
  tsconfig: "../tsconfig.base.json",
  skipNodeModulesBundle: true,
  splitting: false,
  clean: false,
};

export default [
  buildConfig({ ...shared, entry: ["src/main.ts", "src/programs/*.ts"] }),
  buildConfig({ ...shared, entry: ["src/meter.ts"], format: "cjs" }),
];
