import type { EngineProfile } from "@rollcall/engine-profiles";
import type { Schema } from "../../boundary.js";

export interface PluginHandlerContext {
  /** Fires when the caller gives up, or the worker ends. */
  signal: AbortSignal;
  /** The worker's own temporary folder, removed when it ends. */
  tempDir: string;
  /** An engine as this worker knows it. Throws `unknown-engine`. */
  engine(this: void, id: string): EngineProfile;
}

/** A call that a plugin serves in the worker. Both values travel as JSON, and both are checked. */
export interface PluginHandler<Input = unknown, Output = unknown> {
  input: Schema<Input>;
  output: Schema<Output>;
  handle(input: Input, context: PluginHandlerContext): Output | Promise<Output>;
}

export type Handlers = Readonly<Record<string, PluginHandler>>;

/** An engine that is the plugin module's own `providerBridge` export, run in a process of its own. */
export interface BridgedEngine extends Partial<Omit<EngineProfile, "command" | "args" | "install">> {
  id: string;
  providerBridge: true;
}

/** A plugin module's default export. */
export interface Plugin<Served extends Handlers = Handlers> {
  name: string;
  engines?: readonly (EngineProfile | BridgedEngine)[];
  handlers?: Served;
}

export interface LoadedPlugin {
  name: string;
  /** The module's file. */
  path: string;
  engines: readonly EngineProfile[];
  handlers: Handlers;
}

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
