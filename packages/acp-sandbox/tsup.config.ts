import { cp, readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { buildConfig } from "../../tsup.base.js";

const vendor = "node_modules/@anthropic-ai/sandbox-runtime/vendor";
const nativeFiles = [
  "seccomp/arm64/apply-seccomp",
  "seccomp/x64/apply-seccomp",
  "java-proxy-agent/srt-proxy-agent.jar",
];

/** The runtime waits for its relay in steps of 100 ms and more. The relay is ready after 5 ms or so. */
function waitInShortSteps(source: string): string {
  const [attempts, pause] = ["const maxAttempts = 5;", "setTimeout(resolve, i * 100)"];
  if (!source.includes(attempts) || !source.includes(pause))
    throw new Error("The runtime's wait has changed");
  return source.replace(attempts, "const maxAttempts = 1000;").replace(pause, "setTimeout(resolve, 3)");
}

export default [
  buildConfig({ entry: ["src/index.ts"] }),
  // `dist/sandbox` needs nothing outside itself, so the bundled command can ship a copy of it. Bundling also
  // leaves out the sandbox runtime's Windows programs, and its demand for a newer Node than it needs.
  buildConfig({
    entry: { "sandbox/supervisor": "src/supervisor/main.ts", "sandbox/inside": "src/inside/main.ts" },
    // Importing `node:http` from an ES module also loads all that it offers lazily, which slows each start.
    format: "cjs",
    shims: true,
    clean: false,
    splitting: false,
    minify: true,
    metafile: true,
    noExternal: [/./],
    esbuildPlugins: [
      {
        name: "which",
        setup: (build) =>
          build.onResolve({ filter: /\/utils\/which\.js$/ }, () => ({ path: resolve("src/which.ts") })),
      },
      {
        name: "short-waits",
        setup: (build) =>
          build.onLoad({ filter: /linux-sandbox-utils\.js$/ }, async ({ path }) => ({
            contents: waitInShortSteps(await readFile(path, "utf8")),
          })),
      },
    ],
    esbuildOptions(options) {
      options.alias = { "node-forge": "./src/supervisor/no-certificates.ts" };
    },
    async onSuccess() {
      for (const file of nativeFiles) await cp(`${vendor}/${file}`, `dist/sandbox/vendor/${file}`);
    },
  }),
];
