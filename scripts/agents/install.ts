import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { allPins } from "../engines/folders.js";

const pinned: Record<string, string> = { ...allPins(), acpx: "0.19.1" };

/** Installs the pinned agents into `folder`, unless they are there. Resolves with the folder of their commands. */
export async function installAgents(folder: string, home: string, nodeBin: string): Promise<string> {
  // Written last, so that an interrupted install is not taken for a whole one.
  const stamp = join(folder, "installed.json");
  const isPresent = ([name, version]: [string, string]) => installedVersion(folder, name) === version;
  if (!existsSync(stamp) || !Object.entries(pinned).every(isPresent)) {
    console.error(`Installing the pinned agents into ${folder} (4 GB, once)`);
    rmSync(stamp, { force: true });
    mkdirSync(folder, { recursive: true });
    // From npm 12, only the install scripts that are named here run.
    const allowScripts = Object.fromEntries(Object.keys(pinned).map((name) => [name, true]));
    writeFileSync(
      join(folder, "package.json"),
      JSON.stringify({ private: true, dependencies: pinned, allowScripts }),
    );
    await execa("npm", ["install", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"], {
      cwd: folder,
      stdout: 2,
      stderr: "inherit",
      env: {
        PATH: [nodeBin, process.env.PATH].join(delimiter),
        // Install scripts write to the home folder. npm still needs the user's registry and cache.
        HOME: home,
        GROK_HOME: join(home, ".grok"),
        npm_config_userconfig: await npmSetting("userconfig"),
        npm_config_globalconfig: await npmSetting("globalconfig"),
        npm_config_cache: await npmSetting("cache"),
      },
    });
    writeFileSync(stamp, JSON.stringify(pinned));
  }
  return join(folder, "node_modules", ".bin");
}

function installedVersion(folder: string, name: string): string | undefined {
  const manifest = join(folder, "node_modules", name, "package.json");
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version : undefined;
}

async function npmSetting(name: string): Promise<string> {
  return (await execa("npm", ["config", "get", name])).stdout;
}
