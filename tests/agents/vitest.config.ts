import { defineConfig } from "vitest/config";
import { builtPackages } from "../built-packages.js";

export default defineConfig({
  cacheDir: "../../node_modules/.vite/agents",
  resolve: { alias: builtPackages },
  test: {
    testTimeout: 360_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    maxConcurrency: 3,
    server: { deps: { external: [/\/(packages|apps)\/[^/]+\/dist\//] } },
  },
});
