import type { Context } from "../context.js";
import { ResolveError } from "../errors.js";
import { findInFolders } from "./candidates.js";
import { expandHome, installFolders } from "./install-folders.js";
import { packageEntry, packageFolders } from "./npm-package.js";
import { pathFolders } from "./path-variable.js";

export interface Found {
  path: string;
  source: "given" | "PATH" | "install-folder" | "package";
}

export function locate(context: Context, command: string, npmPackage: string | undefined): Found {
  if (command === "") throw new ResolveError("not-installed", "The command is empty");
  const isPath = (context.windows ? /[\\/:]/ : /\//).test(command);
  return isPath ? locatePath(context, command) : locateName(context, command, npmPackage);
}

function locatePath(context: Context, command: string): Found {
  const { path, fs, cwd } = context;
  const file = path.resolve(cwd, expandHome(context, command) ?? command);
  const searched = [path.dirname(file)];
  const found = findInFolders(context, path.basename(file), searched);
  if (found) return { path: found, source: "given" };
  if (fs.kind(file)) throw notExecutable(context, file, searched);
  throw new ResolveError("not-installed", `${file} does not exist`, { searched });
}

/** Each stage is prepared only when the one before has failed, so a command on PATH costs a few stats. */
function locateName(context: Context, name: string, npmPackage: string | undefined): Found {
  const onPath = pathFolders(context);
  const fromPath = findInFolders(context, name, onPath);
  if (fromPath) return { path: fromPath, source: "PATH" };

  const installs = installFolders(context);
  const installed = findInFolders(context, name, installs);
  if (installed) return { path: installed, source: "install-folder" };

  const folders = [...onPath, ...installs];
  const packages = npmPackage ? folders.flatMap((folder) => packageFolders(context, folder, npmPackage)) : [];
  for (const folder of packages) {
    const entry = packageEntry(context, folder, name);
    if (entry) return { path: entry, source: "package" };
  }

  const searched = [...folders, ...packages];
  const files = folders.map((folder) => context.path.join(folder, name));
  const unusable = files.find((file) => context.fs.kind(file) === "file");
  if (unusable) throw notExecutable(context, unusable, searched);
  throw new ResolveError("not-installed", `"${name}" was not found on PATH or in the usual install folders`, {
    searched,
  });
}

export function notExecutable(
  { fs, windows }: Context,
  file: string,
  searched: readonly string[],
): ResolveError {
  const fileFault = windows
    ? "is no program, batch file or Node script"
    : "lacks the permission to execute (chmod +x)";
  const fault = fs.kind(file) === "directory" ? "is a folder" : fileFault;
  return new ResolveError("not-executable", `${file} ${fault}`, { searched });
}
