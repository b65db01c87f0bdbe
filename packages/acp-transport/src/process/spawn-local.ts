import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, type Readable } from "node:stream";
import { type ExitStatus, messageOf, RollcallError } from "../errors.js";
import { startGuarded } from "../tree/host-exit.js";
import { markEnvironment } from "../tree/marker.js";
import { PosixTree } from "../tree/posix-tree.js";
import type { ProcessTree } from "../tree/types.js";
import { WindowsTree } from "../tree/windows-tree.js";
import { type Command, resolveCommand } from "./command.js";
import type { ChildHandle, SpawnRequest } from "./types.js";

const isWindows = process.platform === "win32";

/** The default seam: a process on this machine, whose tree does not outlive this one. */
export async function spawnLocal(request: SpawnRequest): Promise<ChildHandle> {
  const { child, exited, tree } = await start(resolveCommand(request), request.cwd).catch(
    (cause: unknown) => {
      throw new RollcallError("spawn-failed", `Cannot start ${request.command}: ${messageOf(cause)}`, {
        cause,
      });
    },
  );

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

/** Node throws some failures to start, and emits the others. */
async function start({ command, args, env, windowsVerbatimArguments }: Command, cwd: string) {
  const marked = markEnvironment(env);
  const { child, exited, tree } = startGuarded(() => {
    const child = spawn(command, args, {
      cwd,
      env: marked.env,
      // Its own session: a terminal's Ctrl-C does not reach it, and its descendants can be told from ours.
      detached: !isWindows,
      windowsHide: true,
      windowsVerbatimArguments,
    });
    return { child, ...follow(child, marked.marker) };
  });
  if (!tree) throw (await once(child, "error"))[0];
  return { child, exited, tree };
}

/** There is no tree if the process did not start. */
function follow(child: ChildProcess, marker: string): { exited: Promise<ExitStatus>; tree?: ProcessTree } {
  const { pid } = child;
  const exited = new Promise<ExitStatus>((resolve) =>
    child.once("exit", (code, signal) => resolve({ code, signal })),
  );
  if (pid === undefined) return { exited };
  return { exited, tree: isWindows ? new WindowsTree(pid, exited) : new PosixTree(pid, exited, marker) };
}

/** Node throws away output that has no reader when the process exits. */
function keptUntilRead(source: Readable): Readable {
  const kept = new PassThrough().once("close", () => source.destroy());
  return source.once("error", () => kept.end()).pipe(kept);
}
