import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { fieldsOf, isAgentUrl } from "@rollcall/helpers";
import type { Config } from "./schema.js";

const scriptName = /\.([cm]?[jt]s|py|rb|sh|jar)$/;

/**
 * Makes the config's relative paths absolute. An engine starts in the workspace, where
 * `./agent.js` would otherwise be whatever a cloned repository put there.
 */
export function anchorPaths(config: Config, folder: string): Config {
  const command = (name: string) =>
    /[\\/]/.test(name) && !isAgentUrl(name) ? anchorPath(name, folder) : name;
  const argument = (text: string) => (/^\.\.?[\\/]/.test(text) ? resolve(folder, text) : text);
  const isOwnScript = (text: string) => scriptName.test(text) && existsSync(resolve(folder, text));
  const localArgument = (text: string) => (isOwnScript(text) ? resolve(folder, text) : argument(text));
  // A server's entry is checked when it is used, so here its fields can be anything.
  function anchorServer(server: unknown): unknown {
    const { command: name, args } = fieldsOf(server);
    return {
      ...fieldsOf(server),
      command: typeof name === "string" && !name.startsWith("$") ? command(name) : name,
      args: Array.isArray(args)
        ? args.map((word) => (typeof word === "string" ? localArgument(word) : word))
        : args,
    };
  }
  return {
    ...config,
    engines: mapValues(config.engines, (entry) => ({
      ...entry,
      command: entry.command && command(entry.command),
      args: entry.args?.map(localArgument),
      mcpServers: entry.mcpServers && mapValues(entry.mcpServers, anchorServer),
    })),
    hosts: mapValues(config.hosts, (argv) => argv.map((word, index) => (index ? argument : command)(word))),
  };
}

export function anchorPath(path: string, folder: string): string {
  if (/^~[\\/]/.test(path)) return join(homedir(), path.slice(2));
  return isAbsolute(path) ? path : resolve(folder, path);
}

function mapValues<Value>(
  record: Readonly<Record<string, Value>> | undefined,
  change: (value: Value) => Value,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [key, change(value)]));
}
