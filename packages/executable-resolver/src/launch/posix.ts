import type { Context } from "../context.js";
import { ResolveError } from "../errors.js";
import type { Launch } from "../types.js";
import { findInterpreter, missingInterpreter } from "./interpreter.js";

/** Enough for the whole of a package manager's shell shim. */
const headBytes = 8192;

/** The kernel runs the file; we only see to it that its interpreter is there. */
export function launchPosix(context: Context, file: string, args: string[]): Launch {
  return { command: file, args, env: provideInterpreter(context, file).env };
}

function provideInterpreter(context: Context, file: string): Context {
  const head = context.fs.read(file, headBytes);
  const shebang = parseShebang(head);
  if (!shebang) return context;
  const { interpreter, lookup } = shebang;
  if ((lookup ?? interpreter).endsWith("\r")) {
    throw new ResolveError("missing-interpreter", `${file} has CRLF line ends, which break its #! line`);
  }
  requireFile(context, interpreter, file);
  if (lookup === undefined) {
    // pnpm's shims are shell scripts that end in `exec node`.
    return (/^[ \t]*exec node /m.test(head) && findInterpreter(context, "node", file)?.context) || context;
  }
  if (lookup.includes("/")) {
    requireFile(context, lookup, file);
    return context;
  }
  const found = findInterpreter(context, lookup, file);
  if (!found) throw missingInterpreter(context, lookup, file);
  return found.context;
}

function requireFile({ fs, path, cwd }: Context, interpreter: string, script: string): void {
  const file = path.resolve(cwd, interpreter);
  const exists = fs.kind(file) === "file";
  if (exists && fs.canExecute(file)) return;
  const fault = exists ? "is not executable" : "does not exist";
  throw new ResolveError("missing-interpreter", `${script} needs ${file}, which ${fault}`, {
    searched: [path.dirname(file)],
  });
}

export interface Shebang {
  /** The file that the kernel starts. */
  interpreter: string;
  /** The program that `env` then looks up on PATH. */
  lookup?: string | undefined;
}

/** A carriage return stays in the last word, as it does for the kernel. */
export function parseShebang(text: string): Shebang | undefined {
  const line = /^#!([^\n]*)/.exec(text)?.[1] ?? "";
  const [interpreter, ...words] = line.split(/[ \t]+/).filter(Boolean);
  if (interpreter === undefined) return undefined;
  if (!interpreter.endsWith("/env")) return { interpreter };
  const program = words.find((word) => word !== "-S" && !/^(?!PATH=)\w+=/.test(word));
  // Options, quotes and a PATH of its own change what `env` looks up, so those lines are left to it.
  return { interpreter, lookup: program && !/^-|[="'$\\]/.test(program) ? program : undefined };
}
