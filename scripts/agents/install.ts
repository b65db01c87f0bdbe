import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { allPins } from "../engines/folders.js";
import { root } from "../workspace/packages.js";

type Pins = Record<string, string>;

const { "@minimax-ai/code": minimax = "", ...others } = allPins();

/** Installs the pinned agents into `folder`, unless they are there. Resolves with the folders of their commands. */
export function installAgents(folder: string, home: string, nodeBin: string): Promise<string[]> {
  const run = async (cwd: string, command: string, args: readonly string[]) =>
    execa(command, args, { cwd, stdout: 2, stderr: "inherit", env: await installEnvironment(home, nodeBin) });

  const withNpm = installOnce(folder, { ...others, acpx: "0.19.1" }, () =>
    run(folder, "npm", ["install", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]),
  );
  // Only pnpm can leave out a dependency. No test needs MiniMax's computer-use driver, which not every registry has.
  const apart = join(folder, "minimax");
  const withPnpm = installOnce(apart, { "@minimax-ai/code": minimax }, () => {
    const settings = {
      overrides: { "@trycua/cua-driver": "-" },
      allowBuilds: { "better-sqlite3": true },
      strictDepBuilds: false,
    };
    writeFileSync(join(apart, "pnpm-workspace.yaml"), JSON.stringify(settings));
    const pnpm = join(root, "node_modules/.bin/pnpm");
    return run(apart, pnpm, ["install", "--no-lockfile", "--reporter=append-only", "--loglevel=error"]);
  });
  return Promise.all([withNpm, withPnpm]);
}

async function installOnce(folder: string, pins: Pins, install: () => Promise<unknown>): Promise<string> {
  // Written last, so that an interrupted install is not taken for a whole one.
  const stamp = join(folder, "installed.json");
  const isPresent = ([name, version]: [string, string]) => installedVersion(folder, name) === version;
  if (!existsSync(stamp) || !Object.entries(pins).every(isPresent)) {
    console.error(`Installing pinned agents into ${folder} (4 GB in all, once)`);
    rmSync(stamp, { force: true });
    mkdirSync(folder, { recursive: true });
    // From npm 12, only the install scripts that are named here run.
    const allowScripts = Object.fromEntries(Object.keys(pins).map((name) => [name, true]));
    writeFileSync(
      join(folder, "package.json"),
      JSON.stringify({ private: true, dependencies: pins, allowScripts }),
    );
    await install();
    writeFileSync(stamp, JSON.stringify(pins));
  }
  return join(folder, "node_modules", ".bin");
}

async function installEnvironment(home: string, nodeBin: string): Promise<Record<string, string>> {
  const nodeFolder = dirname(nodeBin);
  return {
    PATH: [nodeBin, process.env.PATH].join(delimiter),
    // Install scripts write to the home folder. npm still needs the user's registry and cache.
    HOME: home,
    GROK_HOME: join(home, ".grok"),
    npm_config_userconfig: await npmSetting("userconfig"),
    npm_config_globalconfig: await npmSetting("globalconfig"),
    npm_config_cache: await npmSetting("cache"),
    // SQLite is compiled where its binary cannot be downloaded, and must fit this Node.
    ...(existsSync(join(nodeFolder, "include/node")) && { npm_config_nodedir: nodeFolder }),
  };
}

function installedVersion(folder: string, name: string): string | undefined {
  const manifest = join(folder, "node_modules", name, "package.json");
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version : undefined;
}

async function npmSetting(name: string): Promise<string> {
  return (await execa("npm", ["config", "get", name])).stdout;
}
