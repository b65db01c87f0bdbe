import { pathToFileURL } from "node:url";
import { RollcallError } from "@rollcall/acp-client";
import { messageOf } from "@rollcall/helpers";
import { checkPlugin } from "./check.js";
import { locateModule } from "./locate.js";
import type { LoadedPlugin } from "./types.js";

export interface PluginSource {
  module: string;
  /** What a relative path is relative to. */
  folder: string;
}

export interface LoadedPlugins {
  plugins: LoadedPlugin[];
  problems: RollcallError[];
}

/** Loads each plugin on its own, so that one that fails costs no other. */
export async function loadPlugins(
  sources: readonly PluginSource[],
  timeoutMs = 10_000,
): Promise<LoadedPlugins> {
  const outcomes = await Promise.allSettled(sources.map((source) => loadPlugin(source, timeoutMs)));
  const loaded: LoadedPlugins = { plugins: [], problems: [] };
  for (const [index, outcome] of outcomes.entries()) {
    const fail = (reason: string, cause?: unknown) => {
      const message = `The plugin ${sources[index]?.module} did not load: ${reason}`;
      loaded.problems.push(new RollcallError("plugin-failed", message, { cause }));
    };
    if (outcome.status === "rejected") {
      fail(messageOf(outcome.reason), outcome.reason);
    } else if (!loaded.plugins.some(({ path }) => path === outcome.value.path)) {
      const clash = findClash(outcome.value, loaded.plugins);
      if (clash) fail(clash);
      else loaded.plugins.push(outcome.value);
    }
  }
  return loaded;
}

async function loadPlugin({ module, folder }: PluginSource, timeoutMs: number): Promise<LoadedPlugin> {
  const path = locateModule(module, folder);
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    if (timeoutMs <= 0) return;
    timer = setTimeout(reject, timeoutMs, new Error(`it was still loading after ${timeoutMs} ms`));
  });
  try {
    return checkPlugin(await Promise.race([import(pathToFileURL(path).href), overdue]), path);
  } finally {
    clearTimeout(timer);
  }
}

function findClash(plugin: LoadedPlugin, earlier: readonly LoadedPlugin[]): string | undefined {
  for (const other of earlier) {
    if (other.name === plugin.name) return `${other.path} has the same name, "${plugin.name}"`;
    const shared = plugin.engines.find(({ id }) => other.engines.some((engine) => engine.id === id));
    if (shared) return `the plugin "${other.name}" already has an engine "${shared.id}"`;
  }
  return undefined;
}
