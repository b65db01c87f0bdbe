// What every store of batches must do, whether it is this machine or a queue.
import type { Setup } from "@rollcall/acp-host/setup";
import type { ScriptedAgent } from "@rollcall/acp-testkit";
import { expect, test } from "vitest";
import { type BatchOptions, type BatchStore, readBatch, runBatch } from "../../src/index.js";
import {
  agentFor,
  brokenRepository,
  cheat,
  fix,
  outcomesOf,
  promptCount,
  setupWith,
  until,
  wrongFix,
} from "./support.js";

/** `open` gives a new, empty store that can run the engines of this setup. */
export function batchSuite(open: (setup: Setup) => BatchStore | Promise<BatchStore>): void {
  async function prepare(agents: Record<string, ScriptedAgent>) {
    const setup = await setupWith(agents);
    const store = await open(setup);
    const repository = brokenRepository();
    const defaults = {
      setup,
      store,
      name: "job",
      engines: ["one"],
      cwd: repository.root,
      until,
      attempts: 1,
    };
    return { store, repository, run: (options: BatchOptions) => runBatch({ ...defaults, ...options }) };
  }

  test("each task has its own verdict, and only one that passes gets a branch", async () => {
    const one = agentFor({ Wrong: wrongFix, Cheat: cheat, Crash: [{ exit: 1 }] });
    const { run, store, repository } = await prepare({ one });
    const rows = ["Fix", "Wrong", "Cheat", "Crash"].map((prompt) => ({ id: prompt.toLowerCase(), prompt }));
    const batch = await run({ rows, branch: "new", retries: 0 });

    expect(outcomesOf(batch)).toEqual([
      "fix one completed",
      "wrong one check-failed",
      "cheat one check-altered",
      "crash one error",
    ]);
    expect(batch.tasks.map(({ branch }) => branch)).toEqual(["new-fix", undefined, undefined, undefined]);
    expect(repository.git("branch", "--format=%(refname:short)")).toBe("main\nnew-fix\n");
    expect(repository.git("show", "new-fix:sum.txt")).toBe("right\n");
    expect(repository.git("status", "--porcelain")).toBe("");
    expect(await readBatch(store, "job")).toEqual(batch);
    expect(await store.list()).toEqual(["job"]);
    const [, wrong, cheated] = batch.tasks.map(({ id }) => id) as [string, string, string];
    expect(String(await store.diff(wrong))).toContain("+other");
    expect((await store.result(cheated)).check?.altered).toEqual(["tests/check.sh"]);
  });

  test("a second run repeats only a changed row, and a failed task when asked", async () => {
    const one = agentFor({ Wrong: wrongFix });
    const { run } = await prepare({ one });
    const first = await run({ rows: [{ prompt: "Fix" }, { prompt: "Wrong" }] });
    const idsOf = ({ tasks }: typeof first) => tasks.map(({ id }) => id);

    const rows = [{ prompt: "New" }, { prompt: "Fix" }, { prompt: "Wrong" }];
    const second = await run({ rows, timeoutMs: 600_000 });
    expect([idsOf(second).slice(1), promptCount(one)]).toEqual([idsOf(first), 3]);

    const third = await run({ rows, retryFailed: true });
    expect(idsOf(third).map((id) => idsOf(second).includes(id))).toEqual([true, true, false]);
    expect([idsOf(await run({ rows })), promptCount(one)]).toEqual([idsOf(third), 4]);
  });

  test("a row runs on each engine and model, as often as asked", async () => {
    const { run, store } = await prepare({ one: agentFor({}), two: agentFor({}, wrongFix) });
    const batch = await run({ rows: [{ prompt: "Fix" }], engines: ["one:large", "two"], repeat: 2 });
    expect(batch.tasks.map(({ engine, repeat, passed }) => [engine, repeat, passed])).toEqual([
      ["one:large", 1, true],
      ["one:large", 2, true],
      ["two", 1, false],
      ["two", 2, false],
    ]);
    expect((await store.result(batch.tasks[0]?.id ?? "")).model).toBe("large");
  });

  test("a wrong row stops the batch before any task starts", async () => {
    const one = agentFor({});
    const { run, store } = await prepare({ one });
    const rows = [{ prompt: "Fix" }, { prompt: "Fix", ref: "no-such-branch" }];
    await expect(run({ rows })).rejects.toThrow(/^Row 2: .*no-such-branch/);
    expect([promptCount(one), await store.list()]).toEqual([0, []]);
  });

  test("the same batch cannot run twice at once", async () => {
    const { run } = await prepare({ one: agentFor({}, [{ sleep: 500 }, ...fix]) });
    const rows = [{ prompt: "Fix" }];
    let second: Promise<unknown> | undefined;
    const onEvent = () => void (second ??= run({ rows }).catch((error: unknown) => error));
    expect(outcomesOf(await run({ rows, onEvent }))).toEqual(["#1 one completed"]);
    expect(await second).toMatchObject({ code: "batch-busy" });
  });
}
