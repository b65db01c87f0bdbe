import { createRequire } from "node:module";
import {
  type AgentEvent,
  type ConnectOptions,
  RollcallError,
  type SessionOptions,
} from "@rollcall/acp-client";
import { type ChildPeer, launch, RpcError, spawnLocal } from "@rollcall/acp-transport";
import { onAbort } from "@rollcall/helpers";
import { asRollcallError } from "../../boundary.js";
import type { HostInfo, HostOptions } from "../../host.js";
import { frameLimits, fromWire, type Link, linkTo, type Service, serve } from "../../link/link.js";
import {
  type CallerCalls,
  callerContract,
  contractVersion,
  endToEndHeaders,
  type HttpMessage,
  type SessionState,
  type WorkerCalls,
  workerContract,
} from "../contract.js";
import { checkLineLengths, Heartbeat } from "../pipe.js";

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
  const stopListening = onAbort(signal, abort);
  void peer.closed.then(() => {
    heartbeat.stop();
    stopListening();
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

/** The handlers of one agent, session, turn or forward. Each has those that concern it. */
interface Route
  extends Pick<ConnectOptions, "tap" | "onNoise" | "requests" | "notifications">,
    Pick<SessionOptions, "onPermission" | "onQuestion"> {
  onClosed?(reason: RollcallError): void;
  onState?(state: SessionState): void;
  push?(event: AgentEvent): void;
  caughtUp?(): Promise<unknown> | undefined;
  /** The URL on this machine that a forward leads to. */
  url?: string;
}

/** Who gets what the worker sends, by the number that we gave it. */
export class Routes extends Map<number, Route> {
  #last = 0;

  readonly service: Service<CallerCalls> = {
    "host/beat": () => {},
    "forward/request": ({ forward, ...request }, signal) =>
      passRequest(this.get(forward)?.url, request, signal),
    "agent/frame": ({ agent, entry }) => this.get(agent)?.tap?.(entry),
    "agent/noise": ({ agent, text }) => this.get(agent)?.onNoise?.(text),
    "agent/request": ({ agent, method, params }, signal) =>
      this.get(agent)?.requests?.[method]?.(params, { signal }),
    "agent/notify": ({ agent, method, params }) => this.get(agent)?.notifications?.[method]?.(params),
    "agent/closed": ({ agent, reason }) => this.get(agent)?.onClosed?.(fromWire(reason)),
    "session/state": ({ session, state }) => this.get(session)?.onState?.(state),
    "session/permission": ({ session, request }, signal) =>
      this.get(session)?.onPermission?.(request, { signal }) ?? "deny",
    "question/ask": async ({ asker, request }, signal) =>
      (await this.get(asker)?.onQuestion?.(request, { signal })) ?? null,
    "stream/event": ({ stream, event }) => this.get(stream)?.push?.(event),
    "stream/sync": async ({ stream }) => {
      await this.get(stream)?.caughtUp?.();
    },
  };

  nextHandle(): number {
    return ++this.#last;
  }
}

/** The host has no say in where a request goes, so it can reach nothing else on this machine. */
async function passRequest(
  url: string | undefined,
  { method, headers, body }: HttpMessage & { method: string },
  signal: AbortSignal,
): Promise<HttpMessage & { status: number }> {
  if (url === undefined) throw new RollcallError("closed", "The forward is closed");
  const sent = body === "" ? undefined : Buffer.from(body, "base64");
  const response = await fetch(url, { method, headers, body: sent, signal, redirect: "manual" });
  return {
    status: response.status,
    headers: endToEndHeaders(Object.fromEntries(response.headers)),
    body: Buffer.from(await response.arrayBuffer()).toString("base64"),
  };
}
