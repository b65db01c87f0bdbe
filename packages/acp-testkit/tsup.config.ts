import { buildConfig } from "../../tsup.base.js";

// Each agent is one file, so that it starts fast and a bundler can copy it.
export default buildConfig({
  entry: {
    index: "src/index.ts",
    "demo-agent": "src/bin/demo-agent.ts",
    "replay-agent": "src/bin/replay-agent.ts",
    "scripted-agent": "src/bin/scripted-agent.ts",
  },
  splitting: false,
});
