import { defaultExclude, defineConfig } from "vitest/config";
import { builtPackages } from "./tests/built-packages.js";

// The tests start thousands of Node processes, and reading these certificates can triple the time of each start.
delete process.env.NODE_EXTRA_CA_CERTS;

/** `pnpm test` leaves these to `pnpm test:soak`, so that it ends within five minutes on two slow cores. */
const slow = [
  "apps/cli/test/{mcp,ratchet,sandbox,sudden-death,task-killed}.test.ts",
  "packages/acp-host/test/remote-limits.test.ts",
  "packages/acp-runtime/test/owner-killed.test.ts",
  "packages/acp-task/test/workspace/{large-repository,random-turns}.test.ts",
  "packages/acp-verify/test/checks.test.ts",
  "packages/engine-profiles/test/sandbox-needs.test.ts",
];
const all = [
  "{packages,apps,examples}/*/test/**/*.test.ts",
  "scripts/test/**/*.test.ts",
  "tests/{contract,released}/*.test.ts",
];

export default defineConfig({
  resolve: { alias: builtPackages },
  test: {
    projects: [
      { extends: true, test: { name: "quick", include: all, exclude: [...defaultExclude, ...slow] } },
      { extends: true, test: { name: "slow", include: slow } },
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
