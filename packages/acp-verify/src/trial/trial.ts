import { setTimeout as sleep } from "node:timers/promises";
import {
  type Agent,
  type Approve,
  type ChildHandle,
  capabilityNames,
  connect,
  type Session,
  type SessionOptions,
  type Tap,
} from "@rollcall/acp-client";
import { type ExitStatus, spawnLocal } from "@rollcall/acp-transport";
import { connectOptions, type EngineOptions } from "@rollcall/engine-profiles";
import type { Recipe } from "@rollcall/engine-profiles/recipes";
import type { Lab } from "../lab/lab.js";

interface TrialOptions {
  lab: Lab;
  recipe?: Recipe;
  protocolVersion?: number;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** One engine under test. Starting an agent or a session takes seconds, so the checks share both. */
export class Trial {
  readonly lab: Lab;
  readonly recipe: Recipe | undefined;
  /** Every frame of every process so far. */
  readonly frames: Parameters<Tap>[0][] = [];
  /** Every line of stdout that was no frame. */
  readonly noise: string[] = [];
  readonly #options: TrialOptions;
  readonly #cleanUps: (() => Promise<void>)[] = [];
  #running: Running | undefined;
  #session: Session | undefined;

  constructor(options: TrialOptions) {
    this.lab = options.lab;
    this.recipe = options.recipe;
    this.#options = options;
  }

  /** The current process, or a new one if that has ended, which alone gets the `overrides`. */
  async running(overrides?: EngineOptions): Promise<Running> {
    if (this.#running && !this.#running.ended) return this.#running;
    await this.stop();
    this.#running = await start(this.lab, { ...overrides, ...this.#startOptions() });
    return this.#running;
  }

  /** A process of its own, in the sandbox. The caller closes it. */
  async startSandboxed(): Promise<Agent> {
    const { profile, options } = this.lab;
    return connect(await connectOptions(profile, { ...options, ...this.#startOptions(), sandbox: true }));
  }

  #startOptions(): EngineOptions {
    const { protocolVersion, timeoutMs, signal } = this.#options;
    const slowest = Math.max(timeoutMs, this.lab.profile.timeouts?.initializeMs ?? 0);
    return {
      protocolVersion,
      signal,
      timeouts: {
        initializeMs: slowest,
        sessionMs: slowest,
        requestMs: timeoutMs,
        turnMs: timeoutMs,
        cancelMs: timeoutMs / 4,
      },
      tap: (entry) => this.frames.push(entry),
      onNoise: (text) => this.noise.push(text),
    };
  }

  async agent(): Promise<Agent> {
    return (await this.running()).agent;
  }

  async newSession(options?: SessionOptions): Promise<Session> {
    return (await this.agent()).newSession({ approve: "all", ...options });
  }

  /** The shared session, under this policy. */
  async session(approve: Approve = "all"): Promise<Session> {
    await this.running();
    this.#session ??= await this.newSession({ approve });
    this.#session.approve = approve;
    return this.#session;
  }

  /** Gives up the shared session, so that what one check did to it cannot fail the next. */
  dropSession(): void {
    this.#session = undefined;
  }

  /** Ends the current process as a host does. */
  async stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    this.dropSession();
    await running?.agent.close();
  }

  /** For what several checks share, such as a server. */
  onEnd(cleanUp: () => Promise<void>): void {
    this.#cleanUps.push(cleanUp);
  }

  async end(): Promise<void> {
    await this.stop();
    await Promise.all(this.#cleanUps.map((cleanUp) => cleanUp()));
  }

  /** The limit on a start, a request or a turn. */
  get timeoutMs(): number {
    return this.#options.timeoutMs;
  }

  /** Waits for an effect that should come promptly. `share` shortens the wait for one that may never come. */
  eventually(condition: () => boolean | Promise<boolean>, share = 1): Promise<boolean> {
    return until(condition, (this.#options.timeoutMs / 4) * share, this.#options.signal);
  }
}

type Work<Value> = (trial: Trial) => Promise<Value>;

/** Makes work that several checks need happen once in a trial, whichever of them are run. */
export function oncePerTrial<Value>(work: Work<Value>): Work<Value> {
  const results = new WeakMap<Trial, Promise<Value>>();
  return (trial) => remember(results, trial, () => work(trial));
}

/** The same for what ends with the agent's process, such as a session. */
export function oncePerProcess<Value>(work: Work<Value>): Work<Value> {
  const results = new WeakMap<Running, Promise<Value>>();
  return async (trial) => remember(results, await trial.running(), () => work(trial));
}

function remember<Key extends object, Value>(
  results: WeakMap<Key, Value>,
  key: Key,
  make: () => Value,
): Value {
  const result = results.get(key) ?? make();
  results.set(key, result);
  return result;
}

/** Polls for an effect that nothing announces. Resolves with whether it came in time. */
export async function until(
  condition: () => boolean | Promise<boolean>,
  limitMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await sleep(25, undefined, { signal });
  }
  return true;
}

/** What is known of the agent's process from the outside. */
interface Watch {
  exit?: ExitStatus;
  /** No signal is sent to the process until this settles. */
  reprieve?: Promise<unknown>;
}

interface Running {
  agent: Agent;
  watch: Watch;
  /** The connection is over. */
  ended: boolean;
}

/** Starts the lab's agent as any host would, except that nothing is refused for being unadvertised. */
async function start(lab: Lab, overrides: EngineOptions): Promise<Running> {
  const options = await connectOptions(lab.profile, { ...lab.options, ...overrides });
  const unadvertised = capabilityNames.map((capability) => ({ capability, from: "0" }));
  const watch: Watch = {};
  const agent = await connect({
    ...options,
    dialect: { ...options.dialect, unadvertised },
    // `spawn` only watches the process, so the bridges are the ones that `run` has.
    sharesDisk: true,
    async spawn(request) {
      const child = await spawnLocal(request);
      return request.purpose === "agent" ? watched(child, watch) : child;
    },
  });
  const running = { agent, watch, ended: false };
  void agent.closed.then(() => Object.assign(running, { ended: true }));
  return running;
}

function watched(child: ChildHandle, watch: Watch): ChildHandle {
  void child.exited.then((exit) => Object.assign(watch, { exit }));
  return {
    ...child,
    async terminate(options) {
      await watch.reprieve;
      await child.terminate(options);
    },
  };
}
