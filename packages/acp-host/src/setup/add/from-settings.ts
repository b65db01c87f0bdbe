import { dirname, resolve, win32 } from "node:path";
import { splitWords } from "@rollcall/acp-client/internal";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { countRunnerArguments } from "@rollcall/engine-profiles/internal";
import { fieldsOf, valueAt } from "@rollcall/helpers";
import * as z from "zod/mini";
import { toEngineId } from "../merge-engines.js";
import { type FoundAgent, notListed, readEntry, type Source } from "./source.js";

const word = z.string().check(z.minLength(1));
const words = z.nullish(z.array(z.string()));
const variables = z.nullish(z.record(z.string(), z.string()));
const relativeArgument = /^\.\.?[\\/]/;
/** A command is a path as soon as it has a folder. This leaves out `~`, a variable, a drive and a URL. */
const relativeCommand = /^[^~$%:\\/]+[\\/]/;
const settingsAgent = z.object({ command: z.optional(word), args: words, argv: words, env: variables });

/** Reads `agent_servers`, which Zed and JetBrains write, or acpx's `agents`. */
export function fromSettings(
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
