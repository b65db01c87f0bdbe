import { buildConfig } from "../../tsup.base.js";

// `view.ts` imports nothing and is built alone, so that a server can hand it to a browser as one file.
export default [
  buildConfig({
    entry: ["src/index.ts", "src/session.ts", "src/owner.ts", "src/internal.ts"],
    clean: ["!view.js"],
  }),
  buildConfig({ entry: ["src/view.ts"], clean: false }),
];
