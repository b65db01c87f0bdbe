import type { Context } from "../context.js";
import { ResolveError } from "../errors.js";
import type { Launch } from "../types.js";
import { launchCmd } from "./cmd.js";
import { batchCommandLine } from "./quote.js";

export function launchBatchFile(context: Context, file: string, args: readonly string[]): Launch {
  const broken = args.findIndex((argument) => /[\r\n]/.test(argument));
  if (broken !== -1) {
    const message = `Argument ${broken + 1} holds a line break, which cmd.exe cannot pass to ${file}`;
    throw new ResolveError("unsafe-argument", message);
  }
  return launchCmd(context, batchCommandLine(file, args), file);
}
