import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { selectByBareName } from "../../launch/endpoint-model.js";
import { dataFolder } from "../../launch/plan-files.js";
import { readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { shellQuote } from "../../shell-quote.js";
import { handOverEndpoint, keyVariable } from "./endpoint.js";
import { extensionSource } from "./extension.js";
import { followTurnIn } from "./session-record.js";

export async function launchPi(context: LaunchContext): Promise<LaunchSettings> {
  const { endpoint, guardsReads, settingsFile, privateHome } = context;
  const usersHome = dataFolder(context, "PI_CODING_AGENT_DIR", ".pi/agent");
  const asking = ["--extension", await settingsFile("rollcall.js", extensionSource(guardsReads))];
  if (!endpoint) {
    return {
      env: { PI_ACP_PI_COMMAND: await writeLauncher(context, asking) },
      passEnv: variablesNamedIn(await readSettings(join(usersHome, "models.json"))),
      dialect: { readsUnasked: !guardsReads, followTurn: followTurnIn(usersHome) },
    };
  }

  const handover = await handOverEndpoint(context, endpoint, `$${keyVariable}`);
  const { retry } = await readSettings(join(usersHome, "settings.json"));
  const home = await privateHome({ "settings.json": JSON.stringify({ quietStartup: true, retry }) });
  return {
    env: {
      ...handover.env,
      PI_ACP_PI_COMMAND: await writeLauncher(context, [...asking, ...handover.args]),
      PI_CODING_AGENT_DIR: home,
      PI_CODING_AGENT_SESSION_DIR: undefined,
    },
    dialect: { readsUnasked: !guardsReads, select: selectByBareName, followTurn: followTurnIn(home) },
  };
}

/** The adapter passes no arguments on to pi, but it can be told to start a script in its place. */
async function writeLauncher({ env, settingsFile }: LaunchContext, args: readonly string[]): Promise<string> {
  const words = [env.PI_ACP_PI_COMMAND || "pi", ...args];
  if (process.platform === "win32") {
    const [command, ...rest] = words.map((word) => `"${word.replaceAll("%", "%%").replaceAll('"', '""')}"`);
    // A quoted name that is found on PATH would lose its own folder, which npm's scripts need.
    return settingsFile(
      "start-pi.cmd",
      `@${env.PI_ACP_PI_COMMAND ? command : "pi"} ${rest.join(" ")} %*\r\n`,
    );
  }
  const line = words.map(shellQuote).join(" ");
  const path = await settingsFile("start-pi", `#!/bin/sh\nexec ${line} "$@"\n`);
  await chmod(path, 0o700);
  return path;
}
