import { type Agent, type ConnectOptions, type QuestionHandler, RollcallError } from "@rollcall/acp-client";
import { defineEngine, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { type Masker, maskJson } from "@rollcall/helpers";
import { type Link, type Service, toWire } from "../../link/link.js";
import { envFromWire } from "../../link/shapes.js";
import type { LocalHost } from "../../setup/open-host.js";
import type { CallerCalls, Launch, WorkerCalls } from "../contract.js";

/** What the worker's services share. */
export interface Worker {
  agents: Map<number, Agent>;
  /** Knows the credentials of this machine's environment and config. */
  masker: Masker;
  caller(this: void): Link<CallerCalls>;
  host(): LocalHost;
}

/** The handlers of the methods with this prefix. */
export type ServiceOf<Prefix extends string> = Pick<
  Service<WorkerCalls>,
  keyof WorkerCalls & `${Prefix}/${string}`
>;

export function stillOpen<Value>(value: Value | undefined, what: "agent" | "session"): Value {
  if (value === undefined) throw new RollcallError("closed", `The ${what} is closed`);
  return value;
}

export function agentService(worker: Worker): ServiceOf<"agent"> {
  const live = (handle: number) => stillOpen(worker.agents.get(handle), "agent");
  const aborts = new Map<number, AbortController>();

  return {
    async "agent/connect"(launch, request) {
      const controller = new AbortController();
      aborts.set(launch.agent, controller);
      request.addEventListener("abort", () => controller.abort());
      const agent = await worker.host().connect(...readLaunch(worker, launch, { signal: controller.signal }));
      worker.agents.set(launch.agent, agent);
      void agent.closed.then((reason) =>
        worker.caller().tell("agent/closed", { agent: launch.agent, reason: toWire(reason) }),
      );
      const { info, protocolVersion, advertised, capabilities, features, authMethods, raw, pid } = agent;
      return { info, protocolVersion, advertised, capabilities, features, authMethods, raw, pid };
    },
    "agent/list": async ({ agent, cwd }) => maskJson(await live(agent).listSessions({ cwd }), worker.masker),
    "agent/delete": ({ agent, id }) => live(agent).deleteSession(id),
    "agent/authenticate": ({ agent, methodId }, signal) => live(agent).authenticate(methodId, { signal }),
    "agent/logout": ({ agent }) => live(agent).logout(),
    "agent/request": ({ agent, method, params }, signal) => live(agent).request(method, params, { signal }),
    "agent/notify": ({ agent, method, params }) => live(agent).notify(method, params),
    async "agent/end"({ agent, how }) {
      if (how === "abort") aborts.get(agent)?.abort();
      await worker.agents.get(agent)?.[how === "close" ? "close" : "kill"]();
      aborts.delete(agent);
      worker.agents.delete(agent);
    },
  };
}

/** Stands in for each callback that the caller gave. */
function relays(worker: Worker, { agent, listeners }: Launch): Partial<ConnectOptions> {
  const caller = worker.caller();
  const request = (method: string) => (params: unknown, context: { signal: AbortSignal }) =>
    caller.call("agent/request", { agent, method, params }, context.signal);
  const notify = (method: string) => (params: unknown) =>
    caller.tell("agent/notify", { agent, method, params });
  return {
    tap: listeners.tap ? (entry) => caller.tell("agent/frame", { agent, entry }) : undefined,
    onNoise: listeners.noise ? (text) => caller.tell("agent/noise", { agent, text }) : undefined,
    onQuestion: listeners.question ? relayQuestions(worker, agent) : undefined,
    requests: Object.fromEntries(listeners.requests.map((method) => [method, request(method)])),
    notifications: Object.fromEntries(listeners.notifications.map((method) => [method, notify(method)])),
  };
}

/** The arguments for the local host. It knows best where its engines are, so its own profile comes first. */
export function readLaunch(
  worker: Worker,
  launch: Launch,
  extra: EngineOptions,
): [string | EngineProfile, EngineOptions] {
  const { id, definition } = launch;
  const options = {
    ...launch.options,
    env: envFromWire(launch.options.env),
    ...relays(worker, launch),
    ...extra,
  };
  const isKnown = worker.host().info.engines.some((engine) => engine.id === id);
  if (!definition || isKnown) return [id ?? "", options];
  const { label = id ?? definition.command, env } = definition;
  return [defineEngine({ ...definition, id: id ?? "custom", label, env: envFromWire(env) }), options];
}

export function relayQuestions({ caller, masker }: Worker, asker: number): QuestionHandler {
  return async (request, { signal }) =>
    (await caller().call("question/ask", { asker, request: maskJson(request, masker) }, signal)) ?? undefined;
}
