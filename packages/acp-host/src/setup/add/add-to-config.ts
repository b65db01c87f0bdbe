import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { insertIntoJsonc } from "@rollcall/engine-profiles/internal";
import { fieldsOf, isFields, messageOf, withoutUndefined } from "@rollcall/helpers";
import writeFileAtomic from "write-file-atomic";
import { parseConfig } from "../config/parse.js";
import { loadSetup } from "../load-setup.js";
import { toEngineId } from "../merge-engines.js";
import type { FoundAgent } from "./found.js";
import { fromRegistry } from "./from-registry.js";
import { fromSettings } from "./from-settings.js";
import { readSource, type Source } from "./source.js";
import type { AddEngineOptions, AddedEngine } from "./types.js";

const registryUrl = "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json";

export async function addToConfig(listedId: string, options: AddEngineOptions): Promise<AddedEngine> {
  const { config, from = registryUrl, signal } = options;
  const setup = await loadSetup({
    ...options,
    config: config === undefined || existsSync(config) ? config : false,
  });
  const configFile = config === undefined ? setup.configFile : resolve(config);
  const id = toEngineId(options.as ?? listedId);
  if (!id) throw new RollcallError("invalid-option", "An engine's id needs a letter or a digit");
  const known = setup.engines.find((engine) => engine.id === id);
  const taken = (by: string) =>
    new RollcallError("engine-exists", `The id "${id}" is taken by ${by}`, {
      hint: "Choose another with --as NAME.",
    });
  if (known?.origin === "config") throw taken(`an entry in ${configFile}`);

  const profiles = (await loadSetup({ ...options, config: false })).engines;
  const { entry, profile, missing } = findAgent(await readSource(from, signal), listedId, profiles);
  if (known && known.id !== profile?.id) throw taken(`${known.label}, which is another program`);
  if (missing) throw missing;

  const label = known || entry.label === id ? undefined : entry.label;
  await insertEntry(
    configFile,
    id,
    withoutUndefined({ extends: known ? undefined : profile?.id, ...entry, label }),
  );
  const { command = "", args = [] } = { ...profile, ...withoutUndefined(entry) };
  return { engine: id, configFile, profile: profile?.id, command, args };
}

function findAgent(source: Source, id: string, profiles: readonly EngineProfile[]): FoundAgent {
  const { agents, agent_servers: servers } = fieldsOf(source.value);
  if (Array.isArray(agents)) return fromRegistry(source, agents, id, profiles);
  if (isFields(servers)) return fromSettings(source, "agent_servers", id, profiles);
  if (isFields(agents)) return fromSettings(source, "agents", id, profiles);
  const hint =
    'A registry has a list of "agents". Zed and JetBrains have "agent_servers", and acpx has "agents" by name.';
  throw new RollcallError("invalid-source", `${source.name} lists no agents`, { hint });
}

async function insertEntry(file: string, id: string, entry: object): Promise<void> {
  const before = existsSync(file) ? await readFile(file, "utf8") : "{}\n";
  const bom = before.startsWith("\ufeff") ? "\ufeff" : "";
  const text = insertIntoJsonc(before.slice(bom.length), ["engines", id], entry);
  // This throws, so a config that would not load is never written.
  parseConfig(text, file);
  try {
    await mkdir(dirname(file), { recursive: true });
    // An entry's variables can hold a key. A file that exists keeps its mode.
    await writeFileAtomic(file, bom + text, existsSync(file) ? {} : { mode: 0o600 });
  } catch (cause) {
    throw new RollcallError("write-failed", `Cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
