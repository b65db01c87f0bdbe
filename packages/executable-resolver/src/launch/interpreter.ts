import type { Context } from "../context.js";
import { ResolveError } from "../errors.js";
import { findInFolders } from "../search/candidates.js";
import { installFolders } from "../search/install-folders.js";
import { prefixFolder } from "../search/npm-package.js";
import { addToPath, pathFolders } from "../search/path-variable.js";

export interface Interpreter {
  path: string;
  /** With the interpreter's folder on PATH, since scripts start further scripts. */
  context: Context;
}

/** Looks on the child's PATH, then beside the script, then in the install folders. */
export function findInterpreter(context: Context, name: string, script: string): Interpreter | undefined {
  const onPath = findInFolders(context, name, pathFolders(context));
  if (onPath) return { path: onPath, context };
  const path = findInFolders(context, name, fallbackFolders(context, script));
  return path ? { path, context: addToPath(context, context.path.dirname(path), "last") } : undefined;
}

export function missingInterpreter(context: Context, name: string, script: string): ResolveError {
  return new ResolveError(
    "missing-interpreter",
    `${script} needs "${name}", which was not found on PATH or in the usual install folders`,
    { searched: [...pathFolders(context), ...fallbackFolders(context, script)] },
  );
}

/** A package under another version of Node than PATH's may need that version, so it goes first. */
export function preferOwnNode(context: Context, script: string): Context {
  const folder = prefixFolder(context, script);
  return folder && findInFolders(context, "node", [folder]) ? addToPath(context, folder, "first") : context;
}

function fallbackFolders(context: Context, script: string): string[] {
  const { path, fs } = context;
  const beside = [path.dirname(script), prefixFolder(context, script) ?? path.dirname(fs.realpath(script))];
  return [...beside, ...installFolders(context)];
}
