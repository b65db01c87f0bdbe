import { buildConfig } from "../../tsup.base.js";

// Without shared chunks, `view.js` is one file that a server can hand to a browser.
export default buildConfig({ entry: ["src/index.ts", "src/view.ts"], splitting: false });
