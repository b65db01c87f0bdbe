import { addEngine } from "@rollcall/acp-host";
import { secretsOfSettings } from "@rollcall/helpers";
import { demo } from "../launch/setup.js";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines } from "../output/layout.js";
import { literal } from "../output/plain.js";
import { masker } from "../output/secret.js";
import type { Invocation } from "../program/types.js";

interface AddFlags {
  from?: string;
  as?: string;
  json?: boolean;
}

export async function add({ operands: [id = ""], flags }: Invocation<AddFlags>): Promise<void> {
  const { config, plugin: plugins, from, as } = flags;
  const added = await addEngine(id, { config, plugins, engines: [demo], from, as });
  const { engine, configFile, profile, command, args } = added;
  masker.add(secretsOfSettings({ args }));
  const lines = [
    `Added ${engine} to ${configFile}${profile ? `, with the profile of ${profile}` : ""}.`,
    `It runs: ${[command, ...args].join(" ")}`,
    `Check it with: rollcall doctor ${engine}`,
  ];
  stdout.write(flags.json ? jsonLine(added, 2) : joinLines(lines.map(literal)));
}
