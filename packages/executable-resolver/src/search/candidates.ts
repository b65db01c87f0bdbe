import { type Context, variable } from "../context.js";
import { isBatchFile, isJavaScript, isWindowsProgram } from "../file-types.js";

const defaultPathExt = ".COM;.EXE;.BAT;.CMD";

/** The first file of that name that can be launched, folder by folder. */
export function findInFolders(
  context: Context,
  name: string,
  folders: readonly string[],
): string | undefined {
  const names = fileNames(context, name);
  return folders
    .flatMap((folder) => names.map((fileName) => context.path.join(folder, fileName)))
    .find((file) => context.fs.kind(file) === "file" && isLaunchable(context, file));
}

function isLaunchable({ windows, fs }: Context, file: string): boolean {
  if (isJavaScript(file)) return true;
  return windows ? isWindowsProgram(file) || isBatchFile(file) : fs.canExecute(file);
}

/** PATHEXT also lists types that belong to a script host (`.VBS`, and `.JS`, which is not Node's there). */
function fileNames(context: Context, name: string): string[] {
  if (!context.windows) return [name];
  const extended = (variable(context, "PATHEXT") || defaultPathExt)
    .split(";")
    .map((extension) => extension.trim().toLowerCase())
    .filter((extension) => isWindowsProgram(extension) || isBatchFile(extension))
    .map((extension) => name + extension);
  return isLaunchable(context, name) ? [name, ...extended] : extended;
}
