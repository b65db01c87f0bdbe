import { type Context, variable, withVariables } from "../context.js";

/** What `execvp` searches when there is no PATH. */
const posixDefault = "/usr/bin:/bin";

/** A Windows entry may be quoted, and may then hold a semicolon. */
const windowsEntry = /(?:"[^"]*"|[^;])+/g;

/** Empty entries are left out: a stray separator should not make a cloned repository's files runnable. */
export function pathFolders(context: Context): string[] {
  const value = pathValue(context);
  const entries = context.windows
    ? (value.match(windowsEntry) ?? []).map((entry) => entry.replaceAll('"', "").trim())
    : value.split(":");
  return entries.filter(Boolean).map((entry) => context.path.resolve(context.cwd, entry));
}

export function addToPath(context: Context, folder: string, place: "first" | "last"): Context {
  const entries = place === "first" ? [folder, pathValue(context)] : [pathValue(context), folder];
  return withVariables(context, { PATH: entries.filter(Boolean).join(context.path.delimiter) });
}

function pathValue(context: Context): string {
  return variable(context, "PATH") ?? (context.windows ? "" : posixDefault);
}
