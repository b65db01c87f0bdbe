import { flushOutput, stdout } from "../output/channel.js";
import { commandFirst, dispatch } from "./dispatch.js";
import { exitCodeFor, exitCodes, reportError } from "./errors.js";
import { commands } from "./table.js";

const readerLeft = new Set(["EPIPE", "ECONNRESET", "EIO", "EOF"]);
/** These are started by programs, which may never read the log on stderr. */
const servers = new Set<unknown>(["bridge", "host", "mcp"]);

/** Resolves with the exit code, once all output has left. */
export async function main(args: readonly string[]): Promise<number> {
  const split = args.indexOf("--");
  const ownArgs = split === -1 ? args : args.slice(0, split);
  const argv = split === -1 ? undefined : args.slice(split + 1);

  // Past a limit on file size, the write's own error says more than death by this signal.
  process.on("SIGXFSZ", () => {});
  // A stray throw, from a plugin's timer for one, is reported like any other failure.
  const crashed = new Promise<never>((_, reject) => process.on("uncaughtException", reject));
  const exitCode = await Promise.race([dispatch(ownArgs, argv), crashed]).catch((error: unknown) => {
    reportError(error, { json: wantsJsonLines(ownArgs) });
    return exitCodeFor(error);
  });
  await flushOutput({ patient: exitCode < 128 && !servers.has(commandFirst(ownArgs, commands)[0]) });
  return (await reportLostOutput()) ? exitCodes.failed : exitCode;
}

/** A reader who leaves is no failure, but a full disk is. */
async function reportLostOutput(): Promise<boolean> {
  const error = stdout.closed.reason as NodeJS.ErrnoException | undefined;
  if (!error || readerLeft.has(error.code ?? "")) return false;
  reportError(new Error(`Cannot write the output: ${error.message}`));
  await flushOutput();
  return true;
}

/** Read from the raw arguments, because a mistake in them must also end in an `error` line. */
function wantsJsonLines(args: readonly string[]): boolean {
  return args.some((arg, index) =>
    /^--format=(json|result)$/.test(arg === "--format" ? `${arg}=${args[index + 1]}` : arg),
  );
}
