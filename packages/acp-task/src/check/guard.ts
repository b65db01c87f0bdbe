// Makes sure that a check did not pass only because the agent changed it.
import { posix } from "node:path";
import type { Notice } from "@rollcall/acp-client";
import pMap from "p-map";
import type { CheckRun } from "../types.js";
import type { Alteration } from "./check-files.js";
import type { Checker } from "./checker.js";
import { nodeTestFiles, testFiles } from "./conventions.js";
import { isBelow, isInCache, waitUntilPast } from "./disk.js";
import { type Findings, type GuardOptions, type GuardState, Inspector } from "./inspector.js";
import { type Replacements, withReplacements } from "./swap.js";

export interface Trial extends Pick<Checker, "run"> {
  notify(notice: Notice): unknown;
  signal?: AbortSignal;
}

export class Guard {
  readonly state: GuardState;
  readonly #options: GuardOptions;
  readonly #inspector: Inspector;

  private constructor(options: GuardOptions, inspector: Inspector) {
    this.#options = options;
    this.#inspector = inspector;
    this.state = inspector.state;
  }

  /** Without a `state`, it must be called before the agent gets its prompt. */
  static async open(options: GuardOptions, state?: GuardState): Promise<Guard> {
    return new Guard(options, await Inspector.open(options, state));
  }

  /** Runs the check once if the agent changed none of its files, and otherwise as often as it takes to be sure. */
  async judge(trial: Trial): Promise<CheckRun & { altered?: readonly string[] }> {
    const left = await this.#inspector.look();
    const [result, findings] = await (left.alterations.length > 0
      ? this.#runAltered(left, trial)
      : this.#runAndSearch(left, trial));
    if (!result.passed) return waitUntilPast(Date.now()).then(() => result);
    const { alterations } = findings;
    if (alterations.length === 0) return result;

    await trial.notify({
      level: "info",
      text: "The check's files have changed, so it runs again with them as they were.",
    });
    const second = await this.#runWith(oldCheck(alterations), trial);
    if (second.passed) return result;
    if (trial.signal?.aborted) return second;
    const altered = alterations.map(({ path }) => path).sort();
    return { ...((await this.#testsFollowChange(findings, trial)) ? result : second), altered };
  }

  /** The installed packages are searched while the check runs, which costs it almost no time. */
  async #runAndSearch(findings: Findings, trial: Trial): Promise<[CheckRun, Findings]> {
    const stop = new AbortController();
    const from = Date.now() + 1;
    const running = this.#run(trial);
    // The check may install again, and so remove what is being read. A second search then finds things at rest.
    const search = this.#inspector
      .editedDependencies(findings, { from, signal: stop.signal })
      .catch(() => undefined);
    try {
      const result = await running;
      if (!result.passed) return [result, findings];
      return [
        result,
        { ...findings, alterations: (await search) ?? (await this.#inspector.editedDependencies(findings)) },
      ];
    } finally {
      stop.abort();
    }
  }

  /** An altered check can alter more of itself, as a new `pretest` can. So what it writes is the agent's work too. */
  async #runAltered(earlier: Findings, trial: Trial): Promise<[CheckRun, Findings]> {
    const result = await trial.run();
    if (!result.passed) return [result, earlier];
    const now = await this.#inspector.look();
    const all = [
      ...now.alterations,
      ...earlier.alterations,
      ...(await this.#inspector.editedDependencies(now)),
    ];
    return [result, { ...earlier, alterations: [...new Map(all.map((each) => [each.path, each])).values()] }];
  }

  /**
   * Edited tests are accepted if the check passed before the task, and they fail on the code as it was.
   * The check's other files are as they were in each of these runs.
   */
  async #testsFollowChange(findings: Findings, trial: Trial): Promise<boolean> {
    const { alterations, changed } = findings;
    const tests = alterations.filter(({ role }) => role === "test");
    const settings = alterations.filter(({ role }) => role !== "test");
    const onlyTests = new Set(tests.filter(({ isShared }) => !isShared).map(({ path }) => path));
    const changesCode = changed.some((path) => !onlyTests.has(path));
    if (tests.length === 0 || !changesCode || this.state.passedBefore === false) return false;
    if (settings.length > 0 && !(await this.#runWith(oldCheck(settings), trial)).passed) return false;

    await trial.notify({
      level: "info",
      text: "Finding out whether the tests follow a change of behaviour.",
    });
    const paths = new Set([...changed, ...alterations.map(({ path }) => path)]);
    const asItWas = new Map(
      await pMap(paths, async (path) => [path, await this.#inspector.before(path)] as const, {
        concurrency: 8,
      }),
    );
    const renamed = new Set(await findings.renamed());
    // A new test that fails on the old code must not vouch for an edit to another.
    const isUnrelated = ({ path, status }: Alteration) =>
      status === "added" &&
      [testFiles, nodeTestFiles].some((names) => names.test(posix.basename(path))) &&
      !renamed.has(path);
    const edited = tests.some(({ status }) => status !== "added")
      ? tests.filter((each) => !isUnrelated(each))
      : tests;
    const newTests = edited.map(({ path, withNewCheck }) => [path, withNewCheck] as const);

    const before = this.state.passedBefore ?? (await this.#runWith(asItWas, trial)).passed;
    if (trial.signal?.aborted) return false;
    this.state.passedBefore = before;
    const onOldCode = before ? await this.#runWith(new Map([...asItWas, ...newTests]), trial) : undefined;
    if (await this.#mayHaveBuilt(changed)) await this.#run(trial);
    return onOldCode?.exitCode !== undefined && !onOldCode.passed;
  }

  /** Whether a run on the old code may have left its output. One more run then makes that the new code's. */
  async #mayHaveBuilt(earlier: readonly string[]): Promise<boolean> {
    const { changed, ignored, dependencies } = await this.#inspector.look();
    const known = new Set(earlier);
    const isOutput = (path: string) => !isBelow(dependencies, path) && !isInCache(path);
    return [...ignored, ...changed.filter((path) => !known.has(path))].some(isOutput);
  }

  #runWith(replacements: Replacements, trial: Trial): Promise<CheckRun> {
    const { history, stateDir } = this.#options;
    const onKept = (text: string) => trial.notify({ level: "warning", text });
    // make would keep what another makefile has built, such as tests without their assertions.
    const rebuilds = [...replacements.keys()].some(
      (path) => /(?:makefile|\.mk)$/i.test(path) || this.state.route.makefiles.includes(path),
    );
    return withReplacements(replacements, { root: history.root, stateDir, onKept }, () =>
      this.#run(trial, rebuilds ? { MAKEFLAGS: "-B" } : undefined).finally(() => waitUntilPast(Date.now())),
    );
  }

  async #run({ run }: Trial, env?: Readonly<Record<string, string>>): Promise<CheckRun> {
    const from = Date.now() + 1;
    try {
      return await run(env);
    } finally {
      this.state.checkRuns.push([from, Date.now()]);
    }
  }
}

function oldCheck(alterations: readonly Alteration[]): Replacements {
  return new Map(alterations.map(({ path, withOldCheck }) => [path, withOldCheck]));
}
