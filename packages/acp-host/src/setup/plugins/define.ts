import type { Handlers, Plugin, PluginHandler } from "./types.js";

/** Types a plugin's default export. It is checked when it is loaded. */
export function definePlugin<Served extends Handlers>(plugin: Plugin<Served>): Plugin<Served> {
  return plugin;
}

/** Infers the types of `handle` from the two schemas. */
export function defineHandler<Input, Output>(
  handler: PluginHandler<Input, Output>,
): PluginHandler<Input, Output> {
  return handler;
}
