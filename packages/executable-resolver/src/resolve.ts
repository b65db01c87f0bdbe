import { type Context, createContext } from "./context.js";
import { ResolveError } from "./errors.js";
import { planLaunch } from "./launch/plan.js";
import { locate } from "./search/locate.js";
import type { Launch, ResolvedExecutable, ResolveOptions } from "./types.js";
import { launchCmd } from "./windows/cmd.js";

/** Finds a command and says how to launch it. It starts no process, and throws `ResolveError`. */
export function resolveExecutable(options: ResolveOptions): ResolvedExecutable {
  const { command, args = [], npmPackage } = options;
  const context = createContext(options);
  refuseNul([command, ...args]);
  checkCwd(context);
  try {
    const found = locate(context, command, npmPackage);
    return { path: found.path, ...planLaunch(context, found, [...args]) };
  } catch (error) {
    if (!(error instanceof ResolveError && options.shell && args.length === 0)) throw error;
    const launch = launchShellLine(context, command);
    return { path: launch.command, ...launch };
  }
}

function refuseNul(argv: readonly string[]): void {
  const index = argv.findIndex((word) => word.includes("\0"));
  if (index === -1) return;
  const subject = index === 0 ? "The command" : `Argument ${index}`;
  throw new ResolveError(
    "unsafe-argument",
    `${subject} holds a NUL character, which no program can be given`,
  );
}

function checkCwd({ fs, cwd }: Context): void {
  const kind = fs.kind(cwd);
  if (kind === "directory") return;
  const fault = kind === "file" ? "is a file" : "does not exist";
  throw new ResolveError("missing-cwd", `The working folder ${cwd} ${fault}`, { searched: [cwd] });
}

function launchShellLine(context: Context, line: string): Launch {
  if (!context.windows) return { command: "/bin/sh", args: ["-c", line], env: context.env };
  if (/[\r\n]/.test(line.trim())) {
    const message = "The shell line holds a line break, which cmd.exe cannot take. Join the commands with &&";
    throw new ResolveError("unsafe-argument", message);
  }
  return launchCmd(context, `"${line.trim()}"`, "The shell line");
}
