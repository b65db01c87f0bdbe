import { defineConfig } from "vitest/config";
import { builtPackages } from "../built-packages.js";

delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  cacheDir: "../../node_modules/.vite/queue",
  resolve: { alias: builtPackages },
  test: {
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    server: { deps: { external: [/\/(packages|apps)\/[^/]+\/dist\//] } },
  },
});
