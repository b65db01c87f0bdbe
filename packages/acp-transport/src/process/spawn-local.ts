import type { ChildProcess } from "node:child_process";
import { PassThrough, type Readable } from "node:stream";
import { type ExitStatus, RollcallError } from "../errors.js";
import { markEnvironment } from "../tree/marker.js";
import { PosixTree } from "../tree/posix-tree.js";
import type { ProcessTree } from "../tree/types.js";
import { WindowsTree } from "../tree/windows-tree.js";
import { resolveCommand } from "./command.js";
import { checkSpareDescriptors } from "./descriptors.js";
import type { ChildHandle, SpawnRequest } from "./types.js";

const isWindows = process.platform === "win32";

/** The default seam: a process on this machine, whose tree does not outlive this one. */
export async function spawnLocal(request: SpawnRequest): Promise<ChildHandle> {
  const { command, args, env, windowsVerbatimArguments } = resolveCommand(request);
  // Both are loaded late: they cost more than the rest of the package, and a plain peer needs neither.
  const [{ execa }, { startGuarded }] = await Promise.all([import("execa"), import("../tree/host-exit.js")]);
  const marked = markEnvironment(env);
  const { child, exited, tree } = startGuarded(() => {
    if (!isWindows) checkSpareDescriptors();
    const child = execa(command, args, {
      cwd: request.cwd,
      env: marked.env,
      extendEnv: false,
      // Its own session: a terminal's Ctrl-C does not reach it, and its descendants can be told from ours.
      detached: !isWindows,
      windowsVerbatimArguments,
      buffer: false,
      cleanup: false,
      reject: false,
    });
    return { child, ...follow(child, marked.marker) };
  });
  if (!tree) {
    const { originalMessage, cause } = await child;
    throw new RollcallError("spawn-failed", `Cannot start ${request.command}: ${originalMessage}`, { cause });
  }

  child.stdin.on("error", () => {});
  return {
    pid: child.pid,
    stdin: child.stdin,
    // An agent speaks only when spoken to, and its frames are spared the extra hop.
    stdout: request.purpose === "agent" ? child.stdout : keptUntilRead(child.stdout),
    stderr: keptUntilRead(child.stderr),
    exited,
    noteDescendants: () => tree.noteDescendants?.(),
    terminate: ({ graceMs }) => tree.terminate(graceMs),
  };
}

/** There is no tree if the process did not start. */
function follow(
  child: Pick<ChildProcess, "pid" | "once">,
  marker: string,
): { exited: Promise<ExitStatus>; tree?: ProcessTree } {
  const { pid } = child;
  const exited = new Promise<ExitStatus>((resolve) =>
    child.once("exit", (code, signal) => resolve({ code, signal })),
  );
  if (pid === undefined) return { exited };
  return { exited, tree: isWindows ? new WindowsTree(pid, exited) : new PosixTree(pid, exited, marker) };
}

/** execa throws away output that has no reader by the next turn of the event loop. */
function keptUntilRead(source: Readable): Readable {
  const kept = new PassThrough().once("close", () => source.destroy());
  return source.once("error", () => kept.end()).pipe(kept);
}
