import { defineConfig } from "vitest/config";
import { builtPackages } from "./tests/built-packages.js";

// The tests start thousands of Node processes, and reading these certificates can triple the time of each start.
delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  resolve: { alias: builtPackages },
  test: {
    include: [
      "{packages,apps,examples}/*/test/**/*.test.ts",
      "scripts/test/**/*.test.ts",
      "tests/{contract,released}/*.test.ts",
    ],
    // Tests start real processes, which a busy machine slows many times over.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    // A new worker for each file would add a quarter to the run.
    isolate: false,
    setupFiles: "tests/between-files.ts",
    // Built siblings load as they do for a user, without a transform.
    server: { deps: { external: [/\/(packages|apps)\/[^/]+\/dist\//] } },
  },
});
