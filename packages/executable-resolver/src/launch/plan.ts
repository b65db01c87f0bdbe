import type { Context } from "../context.js";
import { isBatchFile, isJavaScript, isWindowsProgram } from "../file-types.js";
import { type Found, notExecutable } from "../search/locate.js";
import type { Launch } from "../types.js";
import { launchBatchFile } from "../windows/batch-file.js";
import { launchShim } from "../windows/launch-shim.js";
import { preferOwnNode } from "./interpreter.js";
import { launchOnRuntime, launchOnUsersNode, settleElectron } from "./node.js";
import { launchPosix, parseShebang } from "./posix.js";

export function planLaunch(context: Context, { path, source }: Found, args: string[]): Launch {
  const offPath = source === "install-folder" || source === "package";
  const prepared = offPath ? preferOwnNode(context, path) : context;
  const launch = source === "package" ? launchPackageEntry : launchFile;
  return settleElectron(context, launch(prepared, path, args));
}

function launchFile(context: Context, file: string, args: string[]): Launch {
  if (isJavaScript(file)) return launchOnRuntime(context, file, [file, ...args]);
  if (!context.windows) return launchPosix(context, file, args);
  if (isBatchFile(file)) return launchShim(context, file, args) ?? launchBatchFile(context, file, args);
  return { command: file, args, env: context.env };
}

/** An entry that npm never linked may have neither an extension nor the permission to execute. */
function launchPackageEntry(context: Context, file: string, args: string[]): Launch {
  const { fs, path, windows } = context;
  const lookup = parseShebang(fs.read(file, 256))?.lookup?.trim();
  const needsNode = lookup === undefined ? isJavaScript(file) : lookup === "node";
  if (needsNode) return launchOnUsersNode(context, file, [file, ...args]);
  if (!windows && fs.canExecute(file)) return launchPosix(context, file, args);
  if (windows && (isWindowsProgram(file) || isBatchFile(file))) return launchFile(context, file, args);
  throw notExecutable(context, file, [path.dirname(file)]);
}
