import { type Context, variable, withVariables } from "../context.js";
import { ResolveError } from "../errors.js";
import type { Launch } from "../types.js";

const maxLineLength = 8191;

/** No AutoRun; no echo; extensions on, which `%cd:~,%` needs; no `!NAME!` expansion; outer quotes stripped. */
const switches = ["/d", "/q", "/e:on", "/v:off", "/s", "/c"];

/** `line` is inside its outer quotes already. `subject` names it in an error. */
export function launchCmd(context: Context, line: string, subject: string): Launch {
  const command = findCmd(context, subject);
  const args = [...switches, line];
  // cmd.exe counts its own name too.
  const { length } = [command, ...args].join(" ");
  if (length > maxLineLength) {
    const message = `${subject} needs a command line of ${length} characters, and cmd.exe takes ${maxLineLength}`;
    throw new ResolveError("unsafe-argument", message);
  }
  // Else the `node` in a batch file, or an approved `git status`, runs a file of that name in the workspace.
  const { env } = withVariables(context, { NoDefaultCurrentDirectoryInExePath: "1" });
  return { command, args, env, windowsVerbatimArguments: true };
}

/** A bare name would be sought in the working folder. The quoting fits no other shell that ComSpec may name. */
function findCmd(context: Context, subject: string): string {
  const { path, fs } = context;
  const system = path.join(variable(context, "SystemRoot") || "C:\\Windows", "System32", "cmd.exe");
  const candidates = [variable(context, "ComSpec") ?? "", system].filter(
    (file) => path.isAbsolute(file) && path.basename(file).toLowerCase() === "cmd.exe",
  );
  const found = candidates.find((file) => fs.kind(file) === "file");
  if (found) return path.normalize(found);
  throw new ResolveError("missing-interpreter", `${subject} needs cmd.exe, which was not found`, {
    searched: candidates.map((file) => path.dirname(file)),
  });
}
