import { existsSync } from "node:fs";
import { chmod, cp, lstat } from "node:fs/promises";
import { join } from "node:path";
import { connect, RollcallError } from "@rollcall/acp-client";
import { createTemporaryFolder } from "@rollcall/helpers";
import type { LaunchContext, SandboxNeeds } from "../../profile.js";
import { shellQuote } from "../../shell-quote.js";

/** Not one of its own. It tells the sandbox which server the user's settings choose. */
export const urlVariable = "ROLLCALL_MINIMAX_URL";

export const minimaxSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$MINIMAX_DATA_DIR", "$MAVIS_DATA_DIR", "~/.minimax"],
      // Not `agents/`: it writes its built-in agents there at each start.
      protect: [
        "config.yaml",
        "permission.json",
        "hooks.json",
        "mcp.json",
        "AGENTS.md",
        "bin/",
        "hook-settings/",
        "plugins/",
        "shims/",
        "skills/",
      ],
      defaults: { "permission.json": "{}\n", "hooks.json": '{ "hooks": {} }\n', "mcp.json": "{}\n" },
    },
  ],
  hosts: [
    "account.minimax.cn",
    "account.minimax.io",
    "agent.minimax.cn",
    "agent.minimax.io",
    "agent.minimaxi.com",
    "api.minimax.io",
    "api.minimaxi.com",
  ],
  urlVariables: [urlVariable],
  quietHosts: ["data.hailuo.ai", "data.hailuoai.com", "models.dev"],
};

/** It runs no command without these, and writes them at its start. */
const scripts = ["shims/rm", "bin/mavis-trash"];

/** Its `rm` is a bash script that moves files to the user's trash, which the sandbox cannot write. */
const trashInTemp = 'case "$0" in */mavis-trash) XDG_DATA_HOME="$TMPDIR" ;; esac\n';

/** Does what it would do to its protected files at its start. Resolves with the variables to set. */
export async function prepareForSandbox(
  context: LaunchContext,
  folder: string,
): Promise<LaunchContext["env"]> {
  if (!context.sandboxed) return {};
  const config = join(folder, "config.yaml");
  const found = await lstat(config).catch(() => undefined);
  if (found?.isFile() && found.mode & 0o077) await chmod(config, found.mode & 0o700);
  if (!scripts.every((name) => existsSync(join(folder, name)))) await copyScripts(context, folder);
  const own = context.env.BASH_ENV ? `. ${shellQuote(context.env.BASH_ENV)}\n` : "";
  return { BASH_ENV: await context.settingsFile("trash.sh", own + trashInTemp) };
}

/** It checks their text, so they come from a start of its own, on an empty folder that no agent has written. */
async function copyScripts({ program, env }: LaunchContext, folder: string): Promise<void> {
  if (!program) return;
  const empty = createTemporaryFolder("rollcall-minimax-");
  try {
    const variables = { PATH: env.PATH, HOME: empty.path, MINIMAX_DATA_DIR: empty.path, MCODE_OFFLINE: "1" };
    const args = [...(program.args ?? []), "acp"];
    await (
      await connect({ ...program, args, cwd: empty.path, env: variables, label: "MiniMax Code" })
    ).close();
    for (const name of scripts) await cp(join(empty.path, name), join(folder, name), { force: false });
  } catch (error) {
    // The real start may be quicker, and would then refuse every command.
    if (error instanceof RollcallError && error.code === "timeout") throw error;
    // A program that is missing or broken is reported by the real start, and a missing script by MiniMax.
  } finally {
    await empty.remove();
  }
}
