import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { execa } from "execa";
import { expect, it } from "vitest";
import { scratch } from "./support/scratch.js";

it.for([
  ["@rollcall/acp-host", undefined],
  ["@rollcall/acp-host", "esm"],
  ["@rollcall/acp-host/setup", "esm"],
] as const)(
  "reads a config in a program that esbuild bundled from %s, with the format %s",
  async ([from, format]) => {
    const home = scratch({ "config.jsonc": '{ "defaults": { "engine": "grok" }, /* mine */ }' });
    const outfile = join(home, format ? "main.mjs" : "main.cjs");
    const contents = `import { loadSetup } from "${from}"; loadSetup().then((setup) => console.log(setup.defaults.engine));`;
    const resolveDir = fileURLToPath(new URL("../../../apps/cli", import.meta.url));
    // Without this, the workspace's own paths would lead esbuild to the sources in place of what is published.
    const asInstalled = { tsconfigRaw: {}, logLevel: "error" } as const;
    await build({
      stdin: { contents, resolveDir },
      bundle: true,
      platform: "node",
      format,
      outfile,
      ...asInstalled,
    });
    expect((await execa(process.execPath, [outfile], { env: { ROLLCALL_HOME: home } })).stdout).toBe("grok");
  },
);
