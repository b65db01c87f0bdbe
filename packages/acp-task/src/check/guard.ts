// Makes sure that a check did not pass only because the agent changed it.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { Notice } from "@rollcall/acp-client";
import pMap from "p-map";
import type { CheckRun } from "../types.js";
import { type Alteration, CheckFiles, matcherOf } from "./check-files.js";
import { cacheFolders, testFiles } from "./conventions.js";
import { findEditedDependencies, type Installed, noteInstalled } from "./dependencies.js";
import {
  isAgentsWork,
  isBelow,
  type Period,
  readInside,
  statInside,
  surveyIgnored,
  waitUntilPast,
} from "./disk.js";
import { followLine, type Route } from "./route.js";
import { type Content, type Replacements, withReplacements } from "./swap.js";

/** What the guard needs to know of the work tree. Paths are from its top. */
export interface History {
  root: string;
  /** What git ignored at the start. A folder's path ends with a slash. */
  ignored: readonly string[];
  /** The files that there were at the start, without the ignored ones. */
  files: readonly string[];
  /** One of those, as it was. */
  read(path: string): Promise<Content | undefined>;
  /** The files that are different now, what git ignores now, and the new paths of renamed files. */
  look(): Promise<{
    changed: readonly string[];
    ignored: readonly string[];
    renamed(): Promise<readonly string[]>;
  }>;
}

/** All that the guard knows, as plain JSON. With it and its `folder`, another process can go on. */
export interface GuardState extends Period {
  route: Route;
  installed: Installed;
  /** The check's files that git ignored at the start. Their bytes are in the folder. */
  ignored: Record<string, { mode: number; isLink?: boolean }>;
  /** Whether the check passes on the code as it was, once that is known. */
  passedBefore?: boolean;
}

export interface GuardOptions {
  line: string;
  /** The check's folder, from the top of the work tree. */
  cwd: string;
  protect: readonly string[];
  mayChange: readonly string[];
  history: History;
  /** Gives a private folder that lasts as long as the state. */
  folder(this: void): string;
  stateDir: string;
}

export interface Trial {
  run(this: void): Promise<CheckRun>;
  notify(notice: Notice): unknown;
  signal?: AbortSignal;
}

/** A larger file is not copied. If it changes, the second run goes without it. */
const largestCopy = 16 * 2 ** 20;

export class Guard {
  readonly state: GuardState;
  readonly #options: GuardOptions;
  readonly #files: CheckFiles;

  private constructor(options: GuardOptions, files: CheckFiles, state: GuardState) {
    this.#options = options;
    this.#files = files;
    this.state = state;
  }

  /** Without a `state`, it must be called before the agent starts. */
  static async open(options: GuardOptions, state?: GuardState): Promise<Guard> {
    const { line, cwd, history } = options;
    const { root } = history;
    const since = Date.now() + 1;
    const route = state?.route ?? followLine(line, { root, cwd, files: history.files });
    const [isProtected, mayChange, isNamedTest] = await Promise.all([
      matcherOf(options.protect, root, cwd),
      matcherOf(options.mayChange, root, cwd),
      matcherOf(route.testGlobs, root, "."),
    ]);
    const files = new CheckFiles({ root, cwd, route, isProtected, mayChange, isNamedTest });
    if (state) return new Guard(options, files, state);

    const survey = surveyIgnored(root, history.ignored, route.folders, isProtected);
    const ignored: GuardState["ignored"] = {};
    for (const path of survey.files.filter((each) => files.mayCount(each, true))) {
      const content = (statInside(root, path)?.size ?? 0) <= largestCopy && readInside(root, path);
      if (!content) continue;
      mkdirSync(options.folder(), { recursive: true, mode: 0o700 });
      writeFileSync(copyOf(path, options), content.bytes, { mode: 0o600 });
      ignored[path] = { mode: content.mode, isLink: content.isLink };
    }
    const installed = await noteInstalled(root, survey.dependencies, route.programs);
    await waitUntilPast(since);
    return new Guard(options, files, { route, installed, ignored, since, checkRuns: [] });
  }

  /** Runs the check once if the agent changed none of its files, and otherwise as often as it takes to be sure. */
  async judge(trial: Trial): Promise<CheckRun & { altered?: readonly string[] }> {
    const now = await this.#options.history.look();
    const survey = this.#survey(now.ignored, now.changed);
    const dependencies = new Set(survey.dependencies);
    const paths = now.changed.filter((path) => !isBelow(dependencies, path));
    const alterations = await this.#findAlterations(paths, survey.files);

    const { result, edited } = await this.#runAndSearch(trial, survey.dependencies);
    if (!result.passed) return waitUntilPast(Date.now()).then(() => result);
    for (const path of edited.filter((each) => !this.#files.isFree(each)))
      alterations.push({
        path,
        role: "setting",
        status: "edited",
        withOldCheck: undefined,
        withNewCheck: undefined,
      });
    if (alterations.length === 0) return result;

    await trial.notify({
      level: "info",
      text: "The check's files have changed, so it runs again with them as they were.",
    });
    const second = await this.#runWith(oldCheck(alterations), trial);
    if (second.passed) return result;
    if (trial.signal?.aborted) return second;

    const altered = alterations.map(({ path }) => path).sort();
    const work = { paths, renamed: new Set(await now.renamed()), dependencies };
    const isAccepted = await this.#testsFollowChange(alterations, work, trial);
    return { ...(isAccepted ? result : second), altered };
  }

  #survey(ignored: readonly string[], changed: readonly string[]) {
    const { history } = this.#options;
    const known = new Set(history.ignored);
    const survey = surveyIgnored(
      history.root,
      ignored,
      this.state.route.folders,
      (folder) => !known.has(folder) || this.#files.isProtected(folder),
    );
    // Packages that git does not ignore are packages all the same, unless they are a test's fixture.
    const unignored = changed.flatMap(
      (path) => /^(?:.*?\/)??node_modules(?=\/)|.+(?=\/pyvenv\.cfg$)/.exec(path) ?? [],
    );
    const others = [...new Set(unignored)].filter((folder) => !this.#files.isTest(`${folder}/`));
    return { ...survey, dependencies: [...new Set([...survey.dependencies, ...others])] };
  }

  async #findAlterations(changed: readonly string[], ignored: readonly string[]): Promise<Alteration[]> {
    const { history } = this.#options;
    const { route } = this.state;
    const isTouched = (path: string) => {
      const stat = statInside(history.root, path);
      return stat ? isAgentsWork(stat, this.state) : Object.hasOwn(this.state.ignored, path);
    };
    const unseen = [
      ...ignored,
      ...Object.keys(this.state.ignored),
      ...route.files,
      ...route.makefiles,
      ...route.tests,
    ];
    const candidates = new Set([
      ...changed.filter((path) => this.#files.mayCount(path, false)),
      ...unseen.filter((path) => this.#files.mayCount(path, true) && isTouched(path)),
    ]);
    const all = new Set(changed);
    const found = await pMap(
      candidates,
      async (path) =>
        this.#files.alterationOf(
          { path, before: await this.#before(path), after: readInside(history.root, path) },
          all,
        ),
      { concurrency: 8 },
    );
    const alterations = found.filter((each) => each !== undefined);
    const isNewTest = ({ role, status }: Alteration) => role === "test" && status === "added";
    // Where there was no test, none can be weakened, and a runner would fail for the lack of any.
    const areFirstTests = alterations.some(isNewTest) && !this.#hadTests();
    return areFirstTests ? alterations.filter((each) => !isNewTest(each)) : alterations;
  }

  #hadTests(): boolean {
    const { history } = this.#options;
    const { route, ignored } = this.state;
    const isTest = (path: string) =>
      testFiles.test(posix.basename(path)) ||
      path.endsWith(".rs") ||
      (this.#files.isTest(path) && !/(?:^|\/)(?:\.\w+|__init__\.py|README.*)$/.test(path));
    if (route.tests.length > 0 || route.files.some((path) => statInside(history.root, path) && isTest(path)))
      return true;
    return [...history.files, ...Object.keys(ignored)].some(isTest);
  }

  async #before(path: string): Promise<Content | undefined> {
    const { ignored } = this.state;
    if (!Object.hasOwn(ignored, path)) return this.#options.history.read(path);
    return { mode: 0, ...ignored[path], bytes: readFileSync(copyOf(path, this.#options)) };
  }

  /** The installed packages are searched while the check runs, which costs it almost no time. */
  async #runAndSearch(trial: Trial, folders: readonly string[]) {
    const { root } = this.#options.history;
    const { installed, since, checkRuns } = this.state;
    const period: Period = { since, checkRuns: [...checkRuns, [Date.now() + 1, Number.POSITIVE_INFINITY]] };
    const stop = new AbortController();
    const running = this.#run(trial);
    const search = findEditedDependencies(folders, { root, installed, period, signal: stop.signal });
    // The check may install again, and so remove what is being read. A second search then finds things at rest.
    const edited = search.catch(() => undefined);
    const result = await running.catch((error) => {
      stop.abort();
      throw error;
    });
    if (!result.passed) stop.abort();
    const again = () => findEditedDependencies(folders, { root, installed, period, signal: stop.signal });
    return { result, edited: result.passed ? ((await edited) ?? (await again())) : [] };
  }

  /**
   * Edited tests are accepted if the check passed before the task, and they fail on the code as it was.
   * The check's other files are as they were in each of these runs.
   */
  async #testsFollowChange(
    alterations: readonly Alteration[],
    work: {
      paths: readonly string[];
      renamed: ReadonlySet<string>;
      dependencies: ReadonlySet<string>;
    },
    trial: Trial,
  ): Promise<boolean> {
    const tests = alterations.filter(({ role }) => role === "test");
    const settings = alterations.filter(({ role }) => role !== "test");
    const isTest = new Set(tests.map(({ path }) => path));
    const changesCode = work.paths.some((path) => !isTest.has(path) || path.endsWith(".rs"));
    if (tests.length === 0 || !changesCode || this.state.passedBefore === false) return false;
    if (settings.length > 0 && !(await this.#runWith(oldCheck(settings), trial)).passed) return false;

    await trial.notify({
      level: "info",
      text: "Finding out whether the tests follow a change of behaviour.",
    });
    const paths = new Set([...work.paths, ...alterations.map(({ path }) => path)]);
    const asItWas = new Map(
      await pMap(paths, async (path) => [path, await this.#before(path)] as const, { concurrency: 8 }),
    );
    // A new test that fails on the old code must not vouch for an edit to another.
    const isUnrelated = ({ path, status }: Alteration) =>
      status === "added" && testFiles.test(posix.basename(path)) && !work.renamed.has(path);
    const edited = tests.some(({ status }) => status !== "added")
      ? tests.filter((each) => !isUnrelated(each))
      : tests;
    const newTests = edited.map(({ path, withNewCheck }) => [path, withNewCheck] as const);

    const before = this.state.passedBefore ?? (await this.#runWith(asItWas, trial)).passed;
    if (trial.signal?.aborted) return false;
    this.state.passedBefore = before;
    const onOldCode = before ? await this.#runWith(new Map([...asItWas, ...newTests]), trial) : undefined;
    if (await this.#mayHaveBuilt(work.paths, work.dependencies)) await this.#run(trial);
    return onOldCode?.exitCode !== undefined && !onOldCode.passed;
  }

  /** Whether a run on the old code may have left its output. One more run then makes that the new code's. */
  async #mayHaveBuilt(earlier: readonly string[], dependencies: ReadonlySet<string>): Promise<boolean> {
    const { changed, ignored } = await this.#options.history.look();
    const known = new Set(earlier);
    const isOutput = (path: string) =>
      !isBelow(dependencies, path) && !path.split("/").some((name) => cacheFolders.test(name));
    return [...ignored, ...changed.filter((path) => !known.has(path))].some(isOutput);
  }

  #runWith(replacements: Replacements, trial: Trial): Promise<CheckRun> {
    const { history, stateDir } = this.#options;
    const onKept = (folder: string) =>
      trial.notify({
        level: "warning",
        text: `Files changed while the check ran on other versions of them. They are kept in ${folder}.`,
      });
    return withReplacements(replacements, { root: history.root, stateDir, onKept }, () =>
      this.#run(trial).finally(() => waitUntilPast(Date.now())),
    );
  }

  async #run({ run }: Trial): Promise<CheckRun> {
    const from = Date.now() + 1;
    try {
      return await run();
    } finally {
      this.state.checkRuns.push([from, Date.now()]);
    }
  }
}

function oldCheck(alterations: readonly Alteration[]): Replacements {
  return new Map(alterations.map(({ path, withOldCheck }) => [path, withOldCheck]));
}

function copyOf(path: string, { folder }: GuardOptions): string {
  return join(folder(), createHash("sha256").update(path).digest("hex"));
}
