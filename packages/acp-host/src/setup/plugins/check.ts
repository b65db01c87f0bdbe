import { pathToFileURL } from "node:url";
import { defineEngine, type EngineProfile } from "@rollcall/engine-profiles";
import * as z from "zod/mini";
import { checked } from "../../boundary.js";
import type { BridgedEngine, LoadedPlugin, Plugin } from "./types.js";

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
export function checkPlugin(exports: Record<string, unknown>, path: string): LoadedPlugin {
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
