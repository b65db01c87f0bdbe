import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { moduleResolve } from "import-meta-resolve";
import { anchorPath } from "../config/anchor.js";

/** The file of a module given as a path from `folder`, or as a package that an import there would find. */
export function locateModule(module: string, folder: string): string {
  const path = module.startsWith("file:") ? fileURLToPath(module) : anchorPath(module, folder);
  if (existsSync(path) && statSync(path).isFile()) return realpathSync(path);
  if (/^([.~/\\]|file:|[a-z]:)|\.[cm]js$/i.test(module)) throw new Error(`there is no file ${path}`);
  return fileURLToPath(moduleResolve(module, pathToFileURL(join(folder, "/"))));
}
