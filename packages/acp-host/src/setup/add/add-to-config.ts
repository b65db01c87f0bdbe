import { existsSync } from "node:fs";
import { access, constants, mkdir, readFile, realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { insertIntoJsonc } from "@rollcall/engine-profiles/internal";
import { messageOf, withoutUndefined } from "@rollcall/helpers";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { parseConfig } from "../config/parse.js";
import { loadSetup, type SetupOptions } from "../load-setup.js";
import { toEngineId } from "../merge-engines.js";
import { findAgent, readSource } from "./find-agent.js";

export interface AddEngineOptions extends Omit<SetupOptions, "config"> {
  /** The config file to write, which need not exist yet. Default: the user's. */
  config?: string;
  /** A file or a URL: a registry, or Zed's, JetBrains' or acpx's settings. Default: the ACP registry. */
  from?: string;
  /** The id to give it here. Default: its id there. */
  as?: string;
  signal?: AbortSignal;
}

export interface AddedEngine {
  engine: string;
  configFile: string;
  /** The id of the known engine whose profile it has. */
  profile?: string;
  command: string;
  args: readonly string[];
}

const registryUrl = "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json";

/** Longer than the ten seconds after which the lock of a process that was killed is taken over. */
const patience = { retries: 200, factor: 1, minTimeout: 60, randomize: true };

export async function addToConfig(listedId: string, options: AddEngineOptions): Promise<AddedEngine> {
  const { config, from = registryUrl, as = listedId, signal, ...others } = options;
  const setup = await loadSetup({
    ...others,
    config: config === undefined || existsSync(config) ? config : false,
  });
  const configFile = config === undefined ? setup.configFile : resolve(config);
  const id = toEngineId(as);
  if (!id) throw new RollcallError("invalid-option", "An engine's id needs a letter or a digit");
  const known = setup.engines.find((engine) => engine.id === id);
  const taken = (by: string) =>
    new RollcallError("engine-exists", `The id "${id}" is taken by ${by}`, {
      hint: "Choose another with --as NAME.",
    });
  if (known?.origin === "config") throw taken(`an entry in ${configFile}`);

  const profiles = (await loadSetup({ ...others, config: false })).engines;
  const { entry, profile, missing } = findAgent(await readSource(from, signal), listedId, profiles);
  if (known && known.id !== profile?.id) throw taken(`${known.label}, which is another program`);
  if (missing) throw missing;

  const label = known || entry.label === id ? undefined : entry.label;
  const added = withoutUndefined({ extends: known ? undefined : profile?.id, ...entry, label });
  await rewrite(configFile, (text) => {
    // Another process may have added it since the config was loaded.
    if (
      text &&
      Object.keys(parseConfig(text, configFile).config.engines ?? {}).some(
        (other) => toEngineId(other) === id,
      )
    )
      throw taken(`an entry in ${configFile}`);
    const changed = insertIntoJsonc(text ?? "{}\n", ["engines", id], added);
    // This throws, so a config that would not load is never written.
    parseConfig(changed, configFile);
    return changed;
  });
  const { command = "", args = [] } = { ...profile, ...withoutUndefined(entry) };
  return { engine: id, configFile, profile: profile?.id, command, args };
}

/** Under a lock, so that of several changes at once none is lost. A missing file has no text. */
async function rewrite(file: string, change: (text: string | undefined) => string): Promise<void> {
  let unlock: (() => Promise<void>) | undefined;
  try {
    await mkdir(dirname(file), { recursive: true });
    // The library would go on trying to lock a folder that it cannot write.
    await access(dirname(existsSync(file) ? await realpath(file) : file), constants.W_OK);
    unlock = await lock(file, { realpath: existsSync(file), retries: patience });
    const before = existsSync(file) ? await readFile(file, "utf8") : undefined;
    const bom = before?.startsWith("\ufeff") ? "\ufeff" : "";
    // An entry's variables can hold a key. A file that exists keeps its mode.
    await writeFileAtomic(
      file,
      bom + change(before?.slice(bom.length)),
      before === undefined ? { mode: 0o600 } : {},
    );
  } catch (cause) {
    if (cause instanceof RollcallError) throw cause;
    throw new RollcallError("write-failed", `Cannot write ${file}: ${messageOf(cause)}`, { cause });
  } finally {
    await unlock?.();
  }
}
