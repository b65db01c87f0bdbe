import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, Readable } from "node:stream";
import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { type ExitStatus, messageOf, RollcallError, waitAtMost } from "@rollcall/helpers";
import { startGuarded } from "../tree/host-exit.js";
import { markEnvironment } from "../tree/marker.js";
import { PosixTree } from "../tree/posix-tree.js";
import { WindowsTree } from "../tree/windows-tree.js";
import type { ChildHandle, SpawnRequest } from "./types.js";

type ResolvedRequest = SpawnRequest & { windowsVerbatimArguments?: boolean };

const isWindows = process.platform === "win32";

/** The default seam: a process on this machine, whose tree does not outlive this one. */
export async function spawnLocal(request: SpawnRequest): Promise<ChildHandle> {
  const { command, install } = request;
  try {
    const found = resolveExecutable({ ...request, dirs: install?.dirs, npmPackage: install?.npmPackage });
    return await (request.interactive ? startAtTerminal : startWithPipes)({ ...request, ...found });
  } catch (cause) {
    if (!(cause instanceof ResolveError))
      throw new RollcallError("spawn-failed", `Cannot start ${command}: ${messageOf(cause)}`, { cause });
    const hint = cause.code === "not-installed" ? install?.hint : undefined;
    throw new RollcallError(cause.code, cause.message, { hint, cause });
  }
}

async function startWithPipes(request: ResolvedRequest): Promise<ChildHandle> {
  const { command, args, cwd, windowsVerbatimArguments } = request;
  const { env, marker } = markEnvironment(request.env);
  // In its own session, a terminal's Ctrl-C does not reach it, and its descendants can be told from ours.
  const options = { cwd, env, detached: !isWindows, windowsHide: true, windowsVerbatimArguments };
  const { child, exited, tree } = startGuarded(() => {
    const child = spawn(command, args, options);
    const exited = exitOf(child);
    if (child.pid === undefined) return { child, exited };
    const tree = isWindows ? new WindowsTree(child.pid, exited) : new PosixTree(child.pid, exited, marker);
    return { child, exited, tree };
  });
  // Node throws some failures to start, and emits the others.
  if (!tree) throw (await once(child, "error"))[0];
  return {
    pid: child.pid,
    stdin: child.stdin.on("error", () => {}),
    // An agent speaks only when spoken to, so its frames need no extra stream.
    stdout: request.purpose === "agent" ? child.stdout : keptUntilRead(child.stdout),
    stderr: keptUntilRead(child.stderr),
    exited,
    noteDescendants: () => tree instanceof PosixTree && tree.noteDescendants(),
    terminate: ({ graceMs }) => tree.terminate(graceMs),
  };
}

/** Its descendants are not followed, since a browser that a login opens has to stay open. */
async function startAtTerminal(request: ResolvedRequest): Promise<ChildHandle> {
  const { command, args, cwd, env, windowsVerbatimArguments } = request;
  const child = spawn(command, args, { cwd, env, stdio: "inherit", windowsVerbatimArguments });
  const exited = exitOf(child);
  await once(child, "spawn");
  async function terminate({ graceMs }: { graceMs: number }): Promise<void> {
    child.kill();
    await waitAtMost(graceMs, exited);
    child.kill("SIGKILL");
    await exited;
  }
  return { pid: child.pid, stdin: new PassThrough().end(), stdout: Readable.from([]), exited, terminate };
}

function exitOf(child: ChildProcess): Promise<ExitStatus> {
  return new Promise((resolve) => child.once("exit", (code, signal) => resolve({ code, signal })));
}

/** Node throws away output that has no reader when the process exits. */
function keptUntilRead(source: Readable): Readable {
  const kept = new PassThrough().once("close", () => source.destroy());
  return source.once("error", () => kept.end()).pipe(kept);
}
