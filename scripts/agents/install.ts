import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";

const pinned: Record<string, string> = {
  "@agentclientprotocol/claude-agent-acp": "0.101.0",
  "@agentclientprotocol/codex-acp": "2.13.0",
  "@github/copilot": "1.0.102",
  "@google/gemini-cli": "0.72.0",
  "@moonshot-ai/kimi-code": "2.1.0",
  "@qwen-code/qwen-code": "0.24.4",
  "@xai-official/grok": "1.0.41",
  acpx: "0.19.1",
  "opencode-ai": "1.19.5",
};

/** Installs the pinned agents into `folder`, unless they are there. Resolves with the folder of their commands. */
export async function installAgents(folder: string, home: string, nodeBin: string): Promise<string> {
  // Written last, so that an interrupted install is not taken for a whole one.
  const stamp = join(folder, "installed.json");
  const wanted = JSON.stringify(pinned);
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    console.error(`Installing the pinned agents into ${folder} (2 GB, once)`);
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
    writeFileSync(stamp, wanted);
  }
  return join(folder, "node_modules", ".bin");
}

async function npmSetting(name: string): Promise<string> {
  return (await execa("npm", ["config", "get", name])).stdout;
}
