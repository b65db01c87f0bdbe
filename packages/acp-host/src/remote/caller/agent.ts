import type { Agent, RollcallError } from "@rollcall/acp-client";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { bindHandlers, throwAsStartFailure } from "@rollcall/helpers";
import type { Link } from "../../link/link.js";
import type { Launch } from "../contract/launch.js";
import type { Ending, WorkerCalls } from "../contract/worker-calls.js";
import type { Connection } from "./connection.js";
import { type AgentScope, openSession } from "./session.js";

/** An `Agent` whose every call is carried out by the real one, in the worker. */
export async function connectAgent(
  connection: Connection,
  launch: Launch,
  options: EngineOptions,
): Promise<Agent> {
  const { routes } = connection;
  const { tap, onNoise, requests = {}, notifications = {}, signal } = options;
  const agent = routes.nextHandle();

  let gone: RollcallError | undefined;
  const closed = new Promise<RollcallError>((resolve) => {
    const onClosed = (reason: RollcallError) => {
      gone ??= reason;
      resolve(reason);
    };
    routes.agents.set(agent, {
      ...bindHandlers({ tap, onNoise }),
      requests: bindHandlers(requests),
      notifications: bindHandlers(notifications),
      onClosed,
    });
  });
  const worker: Link<WorkerCalls> = {
    ...connection.worker,
    call: (...call) => (gone ? Promise.reject(gone) : connection.worker.call(...call)),
  };
  const scope: AgentScope = { agent, worker, routes, closed };

  // With the host gone, so is the agent: ending it has nothing left to fail at.
  const end = async (how: Ending) => {
    await connection.worker.call("agent/end", { agent, how }).catch(() => {});
    routes.agents.delete(agent);
  };
  const abort = () => void end("abort");

  const listeners = {
    tap: tap !== undefined,
    noise: onNoise !== undefined,
    requests: Object.keys(requests),
    notifications: Object.keys(notifications),
  };
  const facts = await worker
    .call("agent/connect", { agent, launch, listeners }, signal)
    .catch((error: unknown) => {
      // An abort may have crossed the worker's answer on the wire.
      abort();
      return throwAsStartFailure(error);
    });
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  void closed.then(() => {
    signal?.removeEventListener("abort", abort);
    return end("close");
  });

  return {
    ...facts,
    closed,
    newSession: (given) => openSession(scope, undefined, given),
    loadSession: (id, given) => openSession(scope, { method: "loadSession", id }, given),
    resumeSession: (id, given) => openSession(scope, { method: "resumeSession", id }, given),
    forkSession: (id, given) => openSession(scope, { method: "forkSession", id }, given),
    listSessions: (given) => worker.call("agent/list", { agent, cwd: given?.cwd }),
    deleteSession: (id) => worker.call("agent/delete", { agent, id }),
    authenticate: (methodId, given) => worker.call("agent/authenticate", { agent, methodId }, given?.signal),
    logout: () => worker.call("agent/logout", { agent }),
    request: (method, params, given) =>
      worker.call("agent/request", { agent, method, params }, given?.signal),
    notify: (method, params) => void worker.tell("agent/notify", { agent, method, params }),
    close: () => end("close"),
    kill: () => end("kill"),
    [Symbol.asyncDispose]: () => end("close"),
  };
}
