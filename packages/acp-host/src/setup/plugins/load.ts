import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { RollcallError } from "@rollcall/acp-client";
import { defineEngine, type EngineProfile } from "@rollcall/engine-profiles";
import { messageOf } from "@rollcall/helpers";
import { moduleResolve } from "import-meta-resolve";
import * as z from "zod/mini";
import { asRollcallError, checked } from "../../boundary.js";
import { anchorPath } from "../config/anchor.js";
import type { BridgedEngine, LoadedPlugin, Plugin, PluginHandlerContext } from "./plugin.js";

interface PluginSource {
  module: string;
  /** What a relative path is relative to. */
  folder: string;
}

interface LoadedPlugins {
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

/** The file of a module given as a path from `folder`, or as a package that an import there would find. */
function locateModule(module: string, folder: string): string {
  const path = module.startsWith("file:") ? fileURLToPath(module) : anchorPath(module, folder);
  if (existsSync(path) && statSync(path).isFile()) return realpathSync(path);
  if (/^([.~/\\]|file:|[a-z]:)|\.[cm]js$/i.test(module)) throw new Error(`there is no file ${path}`);
  return fileURLToPath(moduleResolve(module, pathToFileURL(join(folder, "/"))));
}

const callable = z.custom((value) => typeof value === "function", "expected a function");
const schema = z.custom(
  (value) => typeof value === "object" && value !== null && "safeParse" in value,
  "expected a zod schema",
);

const pluginShape = z.strictObject({
  name: z.string().check(z.minLength(1, "expected a name")),
  // `defineEngine` checks the rest of each.
  engines: z.optional(z.array(z.object({ providerBridge: z.optional(z.literal(true, "expected true")) }))),
  handlers: z.optional(z.record(z.string(), z.object({ input: schema, output: schema, handle: callable }))),
});

/** Runs the export with no file of ours, since a bundled program has none to point at. */
const runBridge = "await (await import(process.argv[1])).providerBridge()";

/** Checks the exports of the module at `path`, and makes its engines ready to launch. */
function checkPlugin(exports: Record<string, unknown>, path: string): LoadedPlugin {
  if (exports.default === undefined) throw new Error("it has no default export");
  checked(pluginShape, exports.default, "its default export");
  const { name, engines = [], handlers = {} } = exports.default as Plugin;

  const bridged = ({ providerBridge: _bridged, ...declared }: BridgedEngine): EngineProfile => {
    if (typeof exports.providerBridge !== "function") {
      throw new Error(`the engine "${declared.id}" needs a function exported as providerBridge`);
    }
    return defineEngine({
      ...declared,
      command: process.execPath,
      args: ["--input-type=module", "--eval", runBridge, pathToFileURL(path).href],
      env: { ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: "1" }), ...declared.env },
    });
  };
  return {
    name,
    path,
    handlers,
    engines: engines.map((entry) => ("providerBridge" in entry ? bridged(entry) : defineEngine(entry))),
  };
}

/** Calls the handler whose `name` is `PLUGIN.METHOD`, and checks its input and its output. */
export async function callHandler(
  { plugins, problems }: { plugins: readonly Partial<LoadedPlugin>[]; problems: readonly Error[] },
  name: string,
  input: unknown,
  context: PluginHandlerContext,
): Promise<unknown> {
  const handlers = new Map(
    plugins.flatMap((plugin) =>
      Object.entries(plugin.handlers ?? {}).map(([method, handler]) => [`${plugin.name}.${method}`, handler]),
    ),
  );
  const handler = handlers.get(name);
  if (!handler) {
    const served = `It serves: ${[...handlers.keys()].join(", ") || "nothing"}.`;
    const hint = [...problems.map(({ message }) => `${message}.`), served].join(" ");
    throw new RollcallError("unknown-handler", `The host does not serve ${name}`, { hint });
  }
  const valid = checked(handler.input, input, `The input of ${name}`, "invalid-option");
  try {
    return checked(
      handler.output,
      await handler.handle(valid, context),
      `The output of ${name}`,
      "plugin-failed",
    );
  } catch (error) {
    throw asRollcallError(error, "plugin-failed", `${name} failed: `);
  }
}
