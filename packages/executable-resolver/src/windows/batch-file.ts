import { type Context, variable } from "../context.js";
import { ResolveError } from "../errors.js";
import type { Launch } from "../types.js";
import { batchCommandLine } from "./quote.js";

const maxLineLength = 8191;

/** No AutoRun commands; extensions on, which `%cd:~,%` needs; no `!NAME!` expansion; outer quotes stripped. */
const switches = ["/d", "/e:on", "/v:off", "/s", "/c"];

export function launchBatchFile(context: Context, file: string, args: readonly string[]): Launch {
  const broken = args.findIndex((argument) => /[\r\n]/.test(argument));
  if (broken !== -1) {
    const message = `Argument ${broken + 1} holds a line break, which cmd.exe cannot pass to ${file}`;
    throw new ResolveError("unsafe-argument", message);
  }
  const command = findCmd(context, file);
  const quoted = [...switches, batchCommandLine(file, args)];
  // cmd.exe counts its own name too, and execa adds `/q`.
  const { length } = [command, "/q", ...quoted].join(" ");
  if (length > maxLineLength) {
    const message = `The command line for ${file} has ${length} characters, and cmd.exe takes ${maxLineLength}`;
    throw new ResolveError("unsafe-argument", message);
  }
  return { command, args: quoted, env: context.env, windowsVerbatimArguments: true };
}

/** An absolute `.exe` is what execa passes on untouched. The quoting fits no other shell that ComSpec may name. */
function findCmd(context: Context, batchFile: string): string {
  const { path, fs } = context;
  const system = path.join(variable(context, "SystemRoot") || "C:\\Windows", "System32", "cmd.exe");
  const candidates = [variable(context, "ComSpec") ?? "", system].filter(
    (file) => path.isAbsolute(file) && path.basename(file).toLowerCase() === "cmd.exe",
  );
  const found = candidates.find((file) => fs.kind(file) === "file");
  if (found) return path.normalize(found);
  throw new ResolveError("missing-interpreter", `${batchFile} needs cmd.exe, which was not found`, {
    searched: candidates.map((file) => path.dirname(file)),
  });
}
