// Finds how to start an agent, in a registry or in another program's settings.

import { dirname, resolve, win32 } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { splitWords } from "@rollcall/acp-client/internal";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { countRunnerArguments, type Jsonc, parseJsonc } from "@rollcall/engine-profiles/internal";
import {
  abortError,
  decodeUserText,
  fieldsOf,
  formatPath,
  isFields,
  isLoopback,
  lookUp,
  maskUrl,
  messageOf,
  readAtMost,
  readUserFile,
  textAt,
  valueAt,
} from "@rollcall/helpers";
import * as z from "zod/mini";
import type { Schema } from "../../boundary.js";
import { bareEngine, locateEngine } from "../choose-engine.js";
import { suggest } from "../config/explain.js";
import type { EngineEntry } from "../config/schema.js";
import { toEngineId } from "../merge-engines.js";

const code = "invalid-source";
const maxMebibytes = 16;
const timeoutMs = 30_000;

/** A registry or a settings file, parsed. */
interface Source extends Jsonc {
  name: string;
}

export async function readSource(from: string, signal?: AbortSignal): Promise<Source> {
  const isUrl = /^https?:\/\//i.test(from);
  const name = isUrl ? maskUrl(from) : from;
  const text = isUrl
    ? decodeUserText(await download(from, name, signal), name, code)
    : await readUserFile(from, code);
  if (text === undefined) throw new RollcallError(code, `Cannot read ${name}: there is no such file`);
  return { name, ...parseJsonc({ name, text, code }) };
}

export function findAgent(source: Source, id: string, profiles: readonly EngineProfile[]): FoundAgent {
  const { agents, agent_servers: servers } = fieldsOf(source.value);
  if (Array.isArray(agents)) return fromRegistry(source, agents, id, profiles);
  if (isFields(servers)) return fromSettings(source, "agent_servers", id, profiles);
  if (isFields(agents)) return fromSettings(source, "agents", id, profiles);
  const hint =
    'A registry has a list of "agents". Zed and JetBrains have "agent_servers", and acpx has "agents" by name.';
  throw new RollcallError("invalid-source", `${source.name} lists no agents`, { hint });
}

/** The value at `path` as the schema reads it, or an error with the line where it departs from that. */
function readEntry<Value>(source: Source, path: readonly PropertyKey[], schema: Schema<Value>): Value {
  const result = schema.safeParse(path.reduce<unknown>((value, key) => Object(value)[key], source.value));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const place = [...path, ...(issue?.path ?? [])];
  const expected = textAt(issue, "expected");
  throw source.errorAt(
    place,
    `${formatPath(place)} has the wrong shape${expected ? ` (expected ${expected})` : ""}`,
  );
}

async function download(address: string, name: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const limit = AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]);
  try {
    const response = await fetch(encrypted(address), { signal: limit });
    encrypted(response.url);
    if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
    return await readAtMost(response.body ?? [], maxMebibytes);
  } catch (cause) {
    if (signal?.aborted) throw abortError(signal, `The download of ${name}`);
    const reason = textAt(cause, "cause", "message") || textAt(cause, "cause", "code") || messageOf(cause);
    const hint = "You can also download it yourself, and give the file to --from.";
    throw new RollcallError("unreachable", `Cannot read ${name}: ${reason.replaceAll(address, name)}`, {
      hint,
    });
  }
}

/** What it says will be run as a command, so nobody on the way may change it. */
function encrypted(address: string): URL {
  const url = new URL(address);
  if (url.protocol === "https:" || isLoopback(url)) return url;
  throw new Error("only https:// is read from another machine");
}

/** How a source says to start an agent, and the profile that we have for it, if any. */
interface FoundAgent {
  entry: Pick<EngineEntry, "label" | "command" | "args" | "env">;
  profile: EngineProfile | undefined;
  /** Set for a program that has to be downloaded first. */
  missing?: RollcallError;
}

function notListed(source: Source, id: string, listed: readonly string[]): RollcallError {
  const hint = listed.length > 0 ? suggest(id, listed) : "It lists no agent at all.";
  return new RollcallError("unknown-engine", `There is no agent "${id}" in ${source.name}`, { hint });
}

const launch = { args: z.optional(z.array(z.string())), env: z.optional(z.record(z.string(), z.string())) };
/** A name and nothing that `npx` or `uvx` would take for a flag, a path or a URL, and then perhaps a version. */
const packageSpec = /^((?:@\w[\w.-]*\/)?\w[\w.-]*(?:\[[\w,-]+\])?)(?:(?:@|[=~><]=)([^\s/:]+))?$/;
const exactVersion = /^\d+(?:\.\d+)+(?:[-+.a-z][\w.+-]*)?(?<!\.x)$/;
const packaged = z.optional(z.object({ package: z.string().check(z.regex(packageSpec)), ...launch }));
const binary = z.object({ archive: z.string(), cmd: z.string().check(z.minLength(1)), ...launch });
const registryAgent = z.object({
  name: z.nullish(z.string()),
  version: z.optional(z.string()),
  distribution: z.object({ npx: packaged, uvx: packaged, binary: z.optional(z.record(z.string(), binary)) }),
});

const system = process.platform === "win32" ? "windows" : process.platform;
const platform = `${system}-${lookUp({ x64: "x86_64", arm64: "aarch64" }, process.arch) ?? process.arch}`;

/** Only the agent that is asked for has to be of the right shape. */
function fromRegistry(
  source: Source,
  agents: readonly unknown[],
  id: string,
  profiles: readonly EngineProfile[],
): FoundAgent {
  const ids = agents.map((agent) => textAt(agent, "id") ?? "");
  if (!ids.includes(id)) throw notListed(source, id, ids.filter(Boolean));
  const path = ["agents", ids.indexOf(id)];
  const { name: title, version = "", distribution } = readEntry(source, path, registryAgent);
  const label = title || undefined;
  const profile = profiles.find(({ registryId }) => registryId === id);

  const { npx, uvx } = distribution;
  const run = npx ?? uvx;
  if (run) {
    const [, name, given = ""] = packageSpec.exec(run.package) ?? [];
    const pin = [given, version].find((text) => exactVersion.test(text));
    if (!pin) throw source.errorAt(path, `"${id}" has no exact version to pin`);
    const runner = npx
      ? ["-y", `${name}@${pin}`]
      : [run.package.endsWith(`==${pin}`) ? run.package : `${name}@${pin}`];
    // A profile's arguments and variables are the ones that it was measured with.
    const args = [...runner, ...((profile ?? run).args ?? [])];
    const env = profile ? undefined : run.env;
    return { profile, entry: { label, command: npx ? "npx" : "uvx", args, env } };
  }

  const download = lookUp(distribution.binary, platform);
  if (!download)
    throw new RollcallError("unsupported", `${source.name} has no build of "${id}" for ${platform}`);
  const command = win32.basename(download.cmd);
  const entry = profile ? {} : { label, command, args: download.args, env: download.env };
  if (locateEngine(profile ?? bareEngine(id, "command", command)).installed) return { profile, entry };
  const message = `"${id}" is a program to download, and ${command} is not on PATH`;
  const hint = `Download it from ${download.archive}\nThen put ${command} on PATH, and add it again.`;
  return { profile, entry, missing: new RollcallError("not-installed", message, { hint }) };
}

const word = z.string().check(z.minLength(1));
const words = z.nullish(z.array(z.string()));
const variables = z.nullish(z.record(z.string(), z.string()));
const relativeArgument = /^\.\.?[\\/]/;
/** A command is a path as soon as it has a folder. This leaves out `~`, a variable, a drive and a URL. */
const relativeCommand = /^[^~$%:\\/]+[\\/]/;
const settingsAgent = z.object({ command: z.optional(word), args: words, argv: words, env: variables });

/** Reads `agent_servers`, which Zed and JetBrains write, or acpx's `agents`. */
function fromSettings(
  source: Source,
  key: "agent_servers" | "agents",
  id: string,
  profiles: readonly EngineProfile[],
): FoundAgent {
  const names = Object.keys(fieldsOf(valueAt(source.value, key)));
  const name = names.includes(id) ? id : names.find((other) => toEngineId(other) === toEngineId(id));
  if (name === undefined) throw notListed(source, id, names);
  const path = [key, name];
  const agent = readEntry(source, path, settingsAgent);
  const env = agent.env && Object.keys(agent.env).length > 0 ? agent.env : undefined;

  // For acpx, a command with no `args` is a whole line.
  const isLine = key === "agents" && agent.command !== undefined && !agent.args && !agent.argv;
  const argv = isLine
    ? splitLine(agent.command ?? "")
    : (agent.argv ?? [agent.command, ...(agent.args ?? [])]);
  if (!argv)
    throw source.errorAt(
      path,
      `the command of "${name}" needs a shell`,
      'Give it as a list in "argv", with any variables in "env".',
    );
  const [command, ...args] = argv.map(
    (text, index) => text && fromFolderOf(source, text, index === 0 ? relativeCommand : relativeArgument),
  );
  if (command) {
    const list = args.map(String);
    return { profile: profileFor(command, list, profiles), entry: { label: name, command, args: list, env } };
  }

  const profile = profiles.find(({ registryId }) => registryId === name);
  if (profile) return { profile, entry: { env } };
  const hint = "If the editor installs it from the ACP registry, leave out --from.";
  throw source.errorAt(path, `"${name}" has no command`, hint);
}

/** Gives nothing for a line that sets or reads a variable, which only a shell would do. */
function splitLine(line: string): readonly string[] | undefined {
  const split = splitWords(line);
  return split?.expands || /^\s*\w+=/.test(line) ? undefined : split?.words;
}

/** In our config, a relative path would start from another folder. */
function fromFolderOf({ name }: Source, text: string, relativePath: RegExp): string {
  return relativePath.test(text) && !name.includes("://") ? resolve(dirname(name), text) : text;
}

function profileFor(command: string, args: readonly string[], profiles: readonly EngineProfile[]) {
  const packageName = args[countRunnerArguments(command, args) - 1]?.replace(/(?<=.)@.*/, "");
  if (packageName) return profiles.find(({ install }) => install?.npmPackage === packageName);
  return profiles.find((profile) => profile.command === win32.parse(command).name);
}
