import { type Context, withVariables } from "../context.js";
import { isBatchFile } from "../file-types.js";
import type { Launch } from "../types.js";
import { findInterpreter } from "./interpreter.js";

/** For a script that the caller named: our own Node, unless that is Electron. */
export function launchOnRuntime(context: Context, script: string, argv: string[]): Launch {
  return context.runtime.electron ? launchOnUsersNode(context, script, argv) : onRuntime(context, argv);
}

/** For an installed package, which may need a newer Node than ours: the user's, else our own. */
export function launchOnUsersNode(context: Context, script: string, argv: string[]): Launch {
  // Naming the extension passes over a `node.cmd`, which would bring cmd.exe back.
  const node = findInterpreter(context, context.windows ? "node.exe" : "node", script);
  if (!node || isBatchFile(node.path)) return onRuntime(context, argv);
  return { command: node.path, args: argv, env: node.context.env };
}

/** Electron acts as Node only under this variable, which would mislead any Electron app that an agent starts. */
export function settleElectron(context: Context, launch: Launch): Launch {
  if (!context.runtime.electron) return launch;
  const ELECTRON_RUN_AS_NODE = launch.command === context.runtime.path ? "1" : undefined;
  return { ...launch, env: withVariables({ ...context, env: launch.env }, { ELECTRON_RUN_AS_NODE }).env };
}

function onRuntime({ runtime, env }: Context, args: string[]): Launch {
  return { command: runtime.path, args, env };
}
