import type { Context } from "../context.js";
import { ResolveError } from "../errors.js";
import type { Launch } from "../types.js";
import { launchCmd } from "../windows/cmd.js";

export function launchShellLine(context: Context, line: string): Launch {
  if (!context.windows) return { command: "/bin/sh", args: ["-c", line], env: context.env };
  if (/[\r\n]/.test(line.trim())) {
    const message = "The shell line holds a line break, which cmd.exe cannot take. Join the commands with &&";
    throw new ResolveError("unsafe-argument", message);
  }
  return launchCmd(context, `"${line.trim()}"`, "The shell line");
}
