import { type Context, variable, withVariables } from "../context.js";
import { ResolveError } from "../errors.js";
import { isWindowsProgram } from "../file-types.js";
import { findInterpreter, type Interpreter, missingInterpreter } from "../launch/interpreter.js";
import { launchOnUsersNode } from "../launch/node.js";
import { findInFolders } from "../search/candidates.js";
import type { Launch } from "../types.js";
import { parseShim } from "./parse-shim.js";

const maxShimBytes = 16_384;

/** Launches a shim's target directly, so that any argument arrives whole. `undefined` leaves the file to cmd.exe. */
export function launchShim(outer: Context, file: string, args: string[]): Launch | undefined {
  const { fs, path } = outer;
  const text = fs.read(file, maxShimBytes + 1);
  const shim = Buffer.byteLength(text) > maxShimBytes ? undefined : parseShim(text);
  if (!shim) return undefined;

  const target = path.resolve(path.dirname(file), shim.target);
  if (shim.interpreter === undefined && !isWindowsProgram(target)) return undefined;
  if (fs.kind(target) !== "file") {
    const searched = [path.dirname(target)];
    throw new ResolveError("not-installed", `${file} runs ${target}, which does not exist`, { searched });
  }
  const context = withNodePath(outer, shim.nodePath);
  if (shim.interpreter === undefined) return { command: target, args, env: context.env };

  const argv = [...shim.interpreterArgs, target, ...args];
  const interpreter = shimInterpreter(context, shim.interpreter, file);
  if (interpreter && isWindowsProgram(interpreter.path)) {
    return { command: interpreter.path, args: argv, env: interpreter.context.env };
  }
  if (shim.interpreter === "node") return launchOnUsersNode(context, file, argv);
  if (interpreter) return undefined;
  throw missingInterpreter(context, shim.interpreter, file);
}

/** As in the shim itself, an interpreter in its own folder comes before PATH. */
function shimInterpreter(context: Context, name: string, shim: string): Interpreter | undefined {
  const { path } = context;
  const beside = path.resolve(path.dirname(shim), name);
  const found = findInFolders(context, path.basename(beside), [path.dirname(beside)]);
  return found ? { path: found, context } : findInterpreter(context, path.basename(name), shim);
}

function withNodePath(context: Context, nodePath: string | undefined): Context {
  if (nodePath === undefined) return context;
  return withVariables(context, {
    NODE_PATH: [nodePath, variable(context, "NODE_PATH")].filter(Boolean).join(";"),
  });
}
