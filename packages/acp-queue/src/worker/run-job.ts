// Runs one job on a worker, from its claim to its stored result.
import { asFailure } from "@rollcall/acp-client/internal";
import type { Setup } from "@rollcall/acp-host/setup";
import type { BatchTask } from "@rollcall/acp-task";
import {
  emptyResult,
  isRateLimit,
  lookAtTask,
  type Pace,
  runPlannedTask,
  withResult,
} from "@rollcall/acp-task/internal";
import { type Masker, maskJson, onAbort, RollcallError } from "@rollcall/helpers";
import type { Database } from "../database.js";
import { type Ending, endJob } from "../rows.js";
import { parseWork } from "../work.js";
import { type WorkerSpec, withinBounds } from "./bounds.js";
import { type Claim, refuseAfterLosses, returnJob } from "./claim.js";
import { type Home, type Note, readEnding } from "./home.js";
import type { Repositories } from "./repositories.js";

/** What all jobs of one worker share. */
export interface Workshop {
  database: Database;
  setup: Setup;
  spec: WorkerSpec;
  allowRepos: readonly string[] | undefined;
  optionNames: Readonly<Record<string, string>> | undefined;
  name: string;
  home: Home;
  repositories: Repositories;
  masker: Masker;
  /** Fires when the worker must end at once. */
  halted: AbortSignal;
}

/** Why a job is stopped: a user asked, another worker has it now, or this worker is ending. */
export type Stop = "cancelled" | "lost" | "halted";

/** Gives the task as it was stored, or nothing if its result is another worker's to store. */
export async function runJob(
  shop: Workshop,
  claim: Claim,
  pace: Pace,
  signal: AbortSignal,
): Promise<BatchTask | undefined> {
  const { database, home, halted } = shop;
  async function store(ending: Ending): Promise<BatchTask | undefined> {
    const isFirst = await database.patiently(() => endJob(database, claim.job.id, ending), halted);
    return isFirst ? withResult(claim.entry, ending.result) : undefined;
  }
  async function giveBack(isLoss: boolean): Promise<undefined> {
    // This very worker may have taken a lost job again.
    if (signal.reason !== "lost")
      await database.patiently(() => returnJob(database, claim.job.id, home.id, { isLoss }), halted);
  }

  let run: ReturnType<typeof prepare>;
  try {
    refuseAfterLosses(claim);
    run = prepare(shop, claim, pace, signal);
  } catch (error) {
    return store({ result: maskJson(emptyResult(asFailure(error)), shop.masker) });
  }
  if (claim.isCancelled) return store({ result: emptyResult() });

  let note: Note | undefined;
  let ending: Awaited<ReturnType<typeof readEnding>>;
  try {
    note = await home.note(claim.job.id);
    const task = await run(note);
    const isCutShort = signal.aborted && !isVerdict(task);
    if (isCutShort && signal.reason !== "cancelled") {
      await note.clear();
      return await giveBack(false);
    }
    if (task.state === "postponed" || (task.state === "ended" && !isCutShort))
      ending = await readEnding(note.folder, shop.masker, shop.name);
    else if (isCutShort) ending = { result: emptyResult() };
    else throw new RollcallError("storage-failed", task.error?.message ?? "The result cannot be stored");
  } catch (error) {
    // The fault is this machine's, such as a full disk, so it must not go on to fail every task in the queue.
    pace.pause(maskJson(asFailure(error).toJSON(), shop.masker));
    await note?.clear().catch(() => {});
    await giveBack(true);
    throw error;
  }
  const stored = await store(ending);
  await note.clear({ keepTask: ending.staysHere });
  return stored;
}

/** Throws if this worker will not run the task. */
function prepare(shop: Workshop, claim: Claim, pace: Pace, signal: AbortSignal) {
  const { setup, allowRepos, optionNames } = shop;
  const { spec: asked, source } = parseWork(claim.work);
  if (!source) throw new RollcallError("invalid-option", "The task names no repository");
  const { url } = source;
  const isUnder = (start: string) => `${url}/`.startsWith(/[/:]$/.test(start) ? start : `${start}/`);
  if (url !== undefined && allowRepos && !allowRepos.some(isUnder))
    throw new RollcallError("not-allowed", `The worker does not fetch from ${url}`, { kind: "usage" });
  const spec = { ...withinBounds(asked, shop.spec, setup), engine: claim.engine, worktree: true };

  return ({ folder }: Note): Promise<BatchTask> =>
    shop.repositories.use(source, async (fetch) => {
      const task = { ...claim.entry, id: folder.id, fingerprint: "", where: "", spec };
      // Other tasks may wait for the same fetch, so a stop ends only this task's wait.
      const locate = () =>
        new Promise<Awaited<ReturnType<typeof fetch>>>((resolve, reject) => {
          const forget = onAbort(signal, () => reject(new RollcallError("aborted", "The task was stopped")));
          fetch().then(resolve, reject).finally(forget);
        });
      for (let tries = 0; ; ) {
        const ended = await runPlannedTask(task, { setup, optionNames, signal, pace, locate });
        if (!ended.error || !isRateLimit(ended.error)) return ended;
        if (++tries > (spec.retries ?? 0)) pace.pause(ended.error);
        while (!pace.paused && !signal.aborted && !pace.take()) await pace.wait(signal);
        if (pace.paused || signal.aborted) return ended;
      }
    });
}

/** Stores the results that a dead worker of this machine had, gives its other jobs back, and removes its tasks. */
export async function settleLeftovers(
  { database, masker, name, setup }: Workshop,
  worker: string,
  notes: readonly Note[],
): Promise<void> {
  for (const { folder, job, clear } of notes) {
    const entry = { id: folder.id, row: "", engine: "", repeat: 1, fingerprint: "" };
    const ending = isVerdict(await lookAtTask(setup.stateDir, entry))
      ? await readEnding(folder, masker, name)
      : undefined;
    await (ending ? endJob(database, job, ending) : returnJob(database, job, worker, { isLoss: true }));
    await clear({ keepTask: ending?.staysHere });
  }
  await database.sql("DELETE FROM rollcall.workers WHERE id = $1", [worker]);
}

/** An error may be only what a stop has caused. */
function isVerdict({ state, error }: BatchTask): boolean {
  return state === "ended" && !error;
}
