import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const packages = fileURLToPath(new URL("../../packages", import.meta.url));

export default defineConfig({
  cacheDir: "../../node_modules/.vite/agents",
  // The root package cannot depend on the workspace's own, because npm reads it to install from a git URL.
  resolve: {
    alias: [
      { find: /^@rollcall\/([^/]+)$/, replacement: `${packages}/$1/dist/index.js` },
      { find: /^@rollcall\/([^/]+)\/(.+)$/, replacement: `${packages}/$1/dist/$2.js` },
    ],
  },
  test: {
    testTimeout: 360_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    maxConcurrency: 3,
    server: { deps: { external: [/\/(packages|apps)\/[^/]+\/dist\//] } },
  },
});
