import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "tsup";

const repository = fileURLToPath(new URL("../..", import.meta.url));

/** Puts the built command and the tests in `folder`. Windows Node cannot follow pnpm's links, so the tests are bundled. */
export async function stageTests(folder: string): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  await build({
    config: false,
    silent: true,
    entry: { all: join(repository, "tests/windows/all.ts") },
    tsconfig: join(repository, "tsconfig.json"),
    outDir: join(folder, "tests/dist"),
    format: "esm",
    target: "node20",
    removeNodeProtocol: false,
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  });
  cpSync(
    join(repository, "packages/acp-testkit/dist/scripted-agent.js"),
    join(folder, "tests/dist/scripted-agent.js"),
  );
  cpSync(join(repository, "apps/cli/dist"), join(folder, "apps/cli/dist"), { recursive: true });
  cpSync(join(repository, "apps/cli/package.json"), join(folder, "apps/cli/package.json"));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }\n');
}
