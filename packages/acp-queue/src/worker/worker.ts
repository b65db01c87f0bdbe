import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Notice } from "@rollcall/acp-client";
import { loadSetup, type Setup } from "@rollcall/acp-host/setup";
import { checkOptions } from "@rollcall/acp-host/spec/internal";
import { type BatchTask, type TaskOptions, taskSpecSchema } from "@rollcall/acp-task";
import { Pace, withoutResult } from "@rollcall/acp-task/internal";
import {
  Masker,
  messageOf,
  onAbort,
  pick,
  secretsOfVariable,
  waitAtMost,
  withoutUndefined,
} from "@rollcall/helpers";
import * as z from "zod/mini";
import { Database, isOutage } from "../database.js";
import { refuseNewer } from "../tables.js";
import { type WorkerSpec, workerFields } from "./bounds.js";
import { type Claim, claimJob } from "./claim.js";
import { probeEngines } from "./engines.js";
import { Home } from "./home.js";
import { Repositories } from "./repositories.js";
import { runJob, type Stop, settleLeftovers, type Workshop } from "./run-job.js";

/**
 * The policy, the sandbox and the limits are the most that a task can get. The sandbox is on unless it is `false`.
 * The other fields of a task, such as `endpoint`, hold for all of the worker's engines.
 */
export interface WorkerOptions extends WorkerSpec, Pick<TaskOptions, "optionNames"> {
  /** By id. Default: all that are installed. It takes the tasks of those that answer a probe. */
  engines?: readonly string[];
  /** How many tasks it runs at once. Default: 4. */
  jobs?: number;
  /** If it is silent for this long, other workers get its tasks. Default: 5 minutes. */
  lostAfterMs?: number;
  /** It fetches only URLs under one of these. Default: any on the network. */
  allowRepos?: readonly string[];
  /** The engines and their accounts. Default: those of the user's config. */
  setup?: Setup;
  /** It takes no more tasks, and ends when those that it has are stored. */
  drain?: AbortSignal;
  /** It ends at once, and gives its tasks back. */
  signal?: AbortSignal;
  onEvent?(this: void, event: WorkerEvent): void;
}

/** New types can appear in any release. */
export type WorkerEvent =
  | { type: "worker-started"; name: string; queue: string; engines: readonly string[] }
  /** `task-dropped` means that the task was given back, or that another worker has it. */
  | { type: "task-started" | "task-ended" | "task-dropped"; batch: string; task: BatchTask }
  | ({ type: "notice" } & Notice);

const schema = z.partial(
  z.strictObject({
    ...pick(taskSpecSchema.shape, workerFields),
    engines: z.array(z.string()),
    jobs: z.int().check(z.gte(1, "must be a whole number, one or more")),
    lostAfterMs: z.number().check(z.gte(1000, "must be a second or more"), z.lte(2 ** 31)),
    allowRepos: z.array(z.string().check(z.minLength(1))),
  }),
);
const pollMs = 500;

/** Runs the queue's tasks until it is told to end. It rejects if it cannot start, and outlasts an outage after that. */
export async function runWorker(url: string, options: WorkerOptions = {}): Promise<void> {
  checkOptions(options, { schema, others: ["setup", "drain", "signal", "onEvent", "optionNames"] });
  const { setup = await loadSetup(), allowRepos, optionNames, drain, signal } = options;
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);
  let failure: { error: unknown } | undefined;
  function fail(error: unknown): void {
    failure ??= { error };
    halt.abort();
  }
  function tell(event: WorkerEvent): void {
    try {
      options.onEvent?.(event);
    } catch (error) {
      fail(error);
    }
  }
  const onNotice = (notice: Notice) => tell({ type: "notice", ...notice });
  // An agent must not learn how to reach the queue.
  const logins = Object.keys(process.env).filter((name) =>
    /^(ROLLCALL_QUEUE|PG(PASS|USER|HOST|SERVICE).*)$/.test(name),
  );
  const env = { ...Object.fromEntries(logins.map((name) => [name, null])), ...options.env };
  const spec = withoutUndefined({ ...pick(options, workerFields), env });

  const database = await Database.open(url);
  const forget = onAbort(signal, () => halt.abort());
  let home: Home | undefined;
  try {
    database.onNotice = onNotice;
    const stopping = AbortSignal.any([halt.signal, ...(drain ? [drain] : [])]);
    const found = await probeEngines(setup, options.engines, spec, { signal: stopping, onNotice }).catch(
      (error: unknown) => (stopping.aborted ? undefined : Promise.reject(error)),
    );
    if (!found) return;
    home = await Home.create(setup.stateDir, database.id);
    const shop: Workshop = {
      database,
      setup,
      spec,
      allowRepos,
      optionNames,
      home,
      halted: halt.signal,
      name: `${hostname()}:${process.pid}`,
      repositories: new Repositories(database, join(home.path, "repositories"), halt.signal),
      masker: new Masker([...found.secrets, ...secretsOfVariable("ROLLCALL_QUEUE", url)]),
    };
    const { jobs = 4, lostAfterMs = 300_000 } = options;
    await new Worker({ ...shop, jobs, lostAfterMs, stopping, tell, fail }, found.engines).run();
  } finally {
    halt.abort();
    forget();
    await home?.close().catch(() => {});
    await database.close();
  }
  if (failure) throw failure.error;
}

interface Settings extends Workshop {
  jobs: number;
  lostAfterMs: number;
  /** Fires when it must take no more tasks. */
  stopping: AbortSignal;
  tell(this: void, event: WorkerEvent): void;
  /** Ends the worker at once. */
  fail(this: void, error: unknown): void;
}

class Worker {
  readonly #shop: Settings;
  /** By engine. The one that gave the last task is last, so they take turns. */
  readonly #paces: Map<string, Pace>;
  readonly #running = new Map<Claim, { stop(this: void, why: Stop): void; done: Promise<void> }>();
  #wakeUps = 0;
  #onFreeSlot = () => {};

  constructor(shop: Settings, engines: readonly string[]) {
    this.#shop = shop;
    this.#paces = new Map(engines.map((engine) => [engine, new Pace()]));
  }

  async run(): Promise<void> {
    const { database, home, name, tell, fail } = this.#shop;
    const engines = [...this.#paces.keys()];
    for (const engine of engines) await database.addEngine(engine);
    await this.#report();
    await this.#clearUp();
    tell({ type: "worker-started", name, queue: database.name, engines });

    const ended = new AbortController();
    const beating = this.#beat(ended.signal).catch(fail);
    await this.#takeJobs().catch(fail);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
    ended.abort();
    await beating;
    await database.sql("DELETE FROM rollcall.workers WHERE id = $1", [home.id]).catch(() => {});
  }

  async #takeJobs(): Promise<void> {
    const { database, home, jobs, lostAfterMs, stopping } = this.#shop;
    while (!stopping.aborted) {
      const freeSlot = new Promise<void>((resolve) => (this.#onFreeSlot = resolve));
      let hasTaken = false;
      for (const [engine, pace] of Array.from(this.#paces)) {
        if (stopping.aborted || this.#running.size >= jobs || !pace.take()) continue;
        const claim = await database
          .patiently(() => claimJob(database, engine, { id: home.id, lostAfterMs }), stopping)
          .catch((error: unknown) => (isOutage(error) ? undefined : Promise.reject(error)));
        if (!claim) continue;
        hasTaken = true;
        // Left to the next beat, this would also end a pause that the task itself begins.
        this.#wakeUp(claim.wakeUps);
        this.#paces.delete(engine);
        this.#paces.set(engine, pace);
        this.#start(claim, pace);
      }
      if (!hasTaken) await waitAtMost(pollMs, freeSlot);
    }
  }

  #start(claim: Claim, pace: Pace): void {
    const { tell } = this.#shop;
    const { batch, entry } = claim;
    const controller = new AbortController();
    const stop = (why: Stop) => controller.abort(why);
    const forget = onAbort(this.#shop.halted, () => stop("halted"));
    tell({ type: "task-started", batch, task: { ...withoutResult(entry), state: "running" } });
    const done = runJob(this.#shop, claim, pace, controller.signal)
      .catch((error: unknown) =>
        this.#warn(`The task ${entry.id} has no result from this worker: ${messageOf(error)}`),
      )
      .then((task) => {
        forget();
        this.#running.delete(claim);
        this.#onFreeSlot();
        tell({ type: task ? "task-ended" : "task-dropped", batch, task: task ?? withoutResult(entry) });
      });
    this.#running.set(claim, { stop, done });
  }

  async #beat(ended: AbortSignal): Promise<void> {
    const { database } = this.#shop;
    // A cancel arrives with a beat, so beats are frequent however long the worker may be silent.
    const beatMs = Math.min(2000, this.#shop.lostAfterMs / 4);
    let inARow = 0;
    while (await sleep(beatMs, true, { signal: ended }).catch(() => false)) {
      try {
        await this.#report();
        await this.#keepJobs();
        // After an outage every worker looks lost, until it has had time to report.
        if (++inARow % 4 !== 0) continue;
        await database.boss.supervise(undefined, { reindex: false });
        await this.#clearUp();
      } catch (error) {
        if (!isOutage(error)) throw error;
        inARow = 0;
      }
    }
  }

  /** Says that this worker is alive, and which of its engines are paused. */
  async #report(): Promise<void> {
    const { database, home, name, masker } = this.#shop;
    const pauses: Record<string, string> = {};
    for (const [engine, pace] of this.#paces) {
      if (pace.paused && pace.paused.until <= Date.now()) pace.paused = undefined;
      if (pace.paused) pauses[engine] = masker.mask(pace.paused.error.message);
    }
    const [row] = await database.sql<{ wakeUps: number; version: number }>(
      `INSERT INTO rollcall.workers (id, name, engines, wake_ups, alive_until)
      VALUES ($1, $2, $3, $5, now() + $4 * interval '1 millisecond')
      ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until,
        pauses = CASE WHEN workers.wake_ups = $5 THEN $6::json ELSE '{}' END
      RETURNING wake_ups AS "wakeUps", (SELECT version FROM rollcall.about)`,
      [home.id, name, [...this.#paces.keys()], this.#shop.lostAfterMs, this.#wakeUps, JSON.stringify(pauses)],
    );
    refuseNewer(row?.version ?? 0);
    this.#wakeUp(row?.wakeUps ?? 0);
  }

  #wakeUp(wakeUps: number): void {
    if (wakeUps <= this.#wakeUps) return;
    for (const pace of this.#paces.values()) pace.paused = undefined;
    this.#wakeUps = wakeUps;
  }

  async #keepJobs(): Promise<void> {
    const { boss, sql } = this.#shop.database;
    for (const [{ engine, job }, { stop }] of Array.from(this.#running)) {
      const { affected } = await boss.touch(engine, job);
      const cancels = await sql("SELECT FROM rollcall.tasks WHERE job = $1 AND is_cancelled", [job.id]);
      if (affected === 0) stop("lost");
      else if (cancels.length > 0) stop("cancelled");
    }
  }

  async #clearUp(): Promise<void> {
    await this.#shop.home
      .clearOthers((id, notes) => settleLeftovers(this.#shop, id, notes))
      .catch((error: unknown) => this.#warn(`Cannot clear up after a dead worker: ${messageOf(error)}`));
  }

  #warn(text: string): undefined {
    this.#shop.tell({ type: "notice", level: "warning", text: this.#shop.masker.mask(text) });
  }
}
