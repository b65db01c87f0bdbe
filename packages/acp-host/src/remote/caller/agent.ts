import type { Agent, RollcallError } from "@rollcall/acp-client";
import { onAbort, throwAsStartFailure } from "@rollcall/helpers";
import type { Link } from "../../link/link.js";
import type { Launch } from "../contract/launch.js";
import type { Ending, WorkerCalls } from "../contract/worker-calls.js";
import type { Connection } from "./connection.js";
import { type AgentScope, openSession } from "./session.js";

/** An `Agent` whose every call is carried out by the real one, in the worker. */
export async function connectAgent(
  connection: Connection,
  launch: Launch,
  signal?: AbortSignal,
): Promise<Agent> {
  const { routes } = connection;
  const { agent } = launch;

  let gone: RollcallError | undefined;
  const closed = new Promise<RollcallError>((resolve) => {
    routes.set(agent, { ...routes.get(agent), onClosed: (reason) => resolve((gone ??= reason)) });
  });
  const worker: Link<WorkerCalls> = {
    ...connection.worker,
    call: (...call) => (gone ? Promise.reject(gone) : connection.worker.call(...call)),
  };
  const scope: AgentScope = { agent, worker, routes, closed };

  // With the host gone, so is the agent: ending it has nothing left to fail at.
  const end = async (how: Ending) => {
    await connection.worker.call("agent/end", { agent, how }).catch(() => {});
    routes.delete(agent);
  };
  const abort = () => void end("abort");

  const facts = await worker.call("agent/connect", launch, signal).catch((error: unknown) => {
    // An abort may have crossed the worker's answer on the wire.
    abort();
    return throwAsStartFailure(error);
  });
  const stopListening = onAbort(signal, abort);
  void closed.finally(stopListening).then(() => end("close"));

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
