import { defineConfig } from "vitest/config";
import { builtPackages } from "./tests/built-packages.js";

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
    // Built siblings load as they do for a user, without a transform.
    server: { deps: { external: [/\/(packages|apps)\/[^/]+\/dist\//] } },
  },
});
