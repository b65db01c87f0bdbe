import { createRequire } from "node:module";
import { type ChildPeer, launch, RollcallError, RpcError, spawnLocal } from "@rollcall/acp-transport";
import { asRollcallError } from "../../boundary.js";
import type { HostInfo, HostOptions } from "../../host.js";
import { fromWire } from "../../link/errors.js";
import { frameLimits, type Link, linkTo, serve } from "../../link/link.js";
import { callerContract } from "../contract/caller-calls.js";
import { Heartbeat } from "../contract/heartbeat.js";
import { checkLineLengths } from "../contract/line-lengths.js";
import { contractVersion, type WorkerCalls, workerContract } from "../contract/worker-calls.js";
import { Routes } from "./routes.js";

export interface Connection {
  info: HostInfo;
  worker: Link<WorkerCalls>;
  routes: Routes;
  closed: Promise<RollcallError>;
  close(): Promise<void>;
}

/** Time for the worker to take its agents down their own ladder. */
const shutdownGraceMs = 10_000;

/** Starts a worker, and checks that it speaks our contract. */
export async function openConnection(options: HostOptions): Promise<Connection> {
  const { name, config, plugins, startMs = 30_000, silenceMs = 120_000, signal } = options;
  const label = name === undefined ? "The host" : `The host ${name}`;
  const routes = new Routes();
  const heartbeat = new Heartbeat();

  const peer = await launch({
    ...workerCommand(options.prefix),
    ...serve(callerContract, routes.service),
    label,
    ...frameLimits,
    async spawn(request) {
      const child = await spawnLocal(request);
      heartbeat.listen(child.stdout);
      checkLineLengths(child.stdout, (start) => cut(strayOutput(label, start)));
      return child;
    },
    // `ssh` and `kubectl` need the user's credentials. The worker scrubs what it gives an agent.
    passEnv: "all",
  }).catch((error: unknown) => {
    throw unreachable(label, asRollcallError(error, "spawn-failed"));
  });
  const worker = linkTo(workerContract, peer);
  const close = () => peer.shutdown({ graceMs: shutdownGraceMs });

  const cut = (reason: RollcallError) => {
    peer.close(reason);
    void peer.kill();
  };
  const giveUp = (problem: string) =>
    cut(new RollcallError("host-unreachable", `${label} ${problem}`, { stderr: peer.tails().stderr }));
  const abort = () =>
    cut(new RollcallError("aborted", `${label} was closed by its signal`, { cause: signal?.reason }));
  const late = startMs > 0 ? setTimeout(giveUp, startMs, `did not answer in ${startMs} ms`) : undefined;
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  void peer.closed.then(() => {
    heartbeat.stop();
    signal?.removeEventListener("abort", abort);
    return close();
  });

  try {
    await checkVersion(worker, peer, label);
    const started = await worker.call("host/start", { config, plugins, silenceMs });
    heartbeat.start(silenceMs, {
      beat: () => worker.tell("host/beat", {}),
      silence: () => giveUp(`has been silent for ${silenceMs} ms`),
    });
    const info = { ...started, problems: started.problems.map(fromWire) };
    return { info, worker, routes, closed: peer.closed, close };
  } catch (error) {
    await peer.shutdown();
    throw error;
  } finally {
    clearTimeout(late);
  }
}

/** The remote argv is constant, because `ssh` joins its words and hands them to a shell. */
function workerCommand(prefix: readonly string[] | undefined): { command: string; args: string[] } {
  if (!prefix) return { command: createRequire(import.meta.url).resolve("#worker"), args: [] };
  const [command, ...args] = [...prefix, "rollcall", "host"];
  return { command, args };
}

async function checkVersion(worker: Link<WorkerCalls>, peer: ChildPeer, label: string): Promise<void> {
  const { contract } = await worker.call("host/version", {}).catch((thrown: unknown) => {
    const error = asRollcallError(thrown, "protocol");
    if (error.code === "aborted" || error.code === "host-unreachable") throw error;
    if (!(error instanceof RpcError) && error.code !== "protocol") throw unreachable(label, error);
    const message = `${label} answers, but is no Rollcall worker (${error.message})`;
    throw new RollcallError("host-unreachable", message, { stderr: peer.tails().stderr });
  });
  if (contract === contractVersion) return;
  const message = `${label} speaks version ${contract} of the worker's contract, and we speak ${contractVersion}`;
  const hint = `Update Rollcall ${contract < contractVersion ? "on the host" : "here"}.`;
  throw new RollcallError("host-version", message, { hint });
}

function strayOutput(label: string, start: string): RollcallError {
  const [printed] = start.split("{");
  const sample = printed ? ` (${JSON.stringify(printed)})` : "";
  const message = `${label} has something else printing to the worker's stdout${sample}, so its messages cannot be trusted`;
  const hint =
    "Look for a background job in the start-up files of its shell, and send the job's output elsewhere.";
  return new RollcallError("protocol", message, { hint });
}

function unreachable(label: string, cause: RollcallError): RollcallError {
  const notFound = cause.exit?.code === 127;
  const hint = notFound
    ? "Install Rollcall there from a clone, as its README says, on the PATH of a shell that is not interactive."
    : "Check that its prefix, followed by `rollcall --version`, works here with no prompt.";
  const message = cause.message.startsWith(label)
    ? cause.message
    : `${label} cannot be reached: ${cause.message}`;
  return new RollcallError("host-unreachable", message, {
    hint,
    stderr: cause.stderr,
    exit: cause.exit,
    cause,
  });
}
