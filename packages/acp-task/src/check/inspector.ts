// Finds what the agent has changed of a check, since the start of its task.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import pMap from "p-map";
import { type Alteration, CheckFiles, matcherOf, type Versions } from "./check-files.js";
import { packageFiles, testFiles } from "./conventions.js";
import { findEditedDependencies, type Installed, noteInstalled } from "./dependencies.js";
import {
  isAgentsWork,
  isBelow,
  isInCache,
  type Period,
  readInside,
  statInside,
  surveyIgnored,
  waitUntilPast,
} from "./disk.js";
import { followLine } from "./follow-line.js";
import { followMovedTests } from "./moved-tests.js";
import type { Route } from "./route.js";
import type { Content } from "./swap.js";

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
    renamed(this: void): Promise<readonly string[]>;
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

/** The work tree at one moment. */
export interface Findings {
  /** All files that are not as they were, but for ignored ones, caches and installed packages. */
  changed: readonly string[];
  ignored: readonly string[];
  /** The folders of installed packages, which are not searched yet. */
  dependencies: ReadonlySet<string>;
  alterations: Alteration[];
  renamed(this: void): Promise<readonly string[]>;
}

/** A larger file is not copied. If it changes, the second run goes without it. */
const largestCopy = 16 * 2 ** 20;

export class Inspector {
  readonly state: GuardState;
  readonly #options: GuardOptions;
  readonly #files: CheckFiles;

  private constructor(options: GuardOptions, files: CheckFiles, state: GuardState) {
    this.#options = options;
    this.#files = files;
    this.state = state;
  }

  /** Without a `state`, it must be called before the agent starts. */
  static async open(options: GuardOptions, state?: GuardState): Promise<Inspector> {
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
    if (state) return new Inspector(options, files, state);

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
    return new Inspector(options, files, { route, installed, ignored, since, checkRuns: [] });
  }

  async look(): Promise<Findings> {
    const { changed: all, ignored, renamed } = await this.#options.history.look();
    const survey = this.#survey(ignored, all);
    const dependencies = new Set(survey.dependencies);
    const changed = all.filter((path) => !isBelow(dependencies, path) && !isInCache(path));
    const alterations = await this.#findAlterations(changed, survey.files);
    return { changed, ignored, dependencies, alterations, renamed };
  }

  /** Their earlier bytes are not known, so the check runs without them. `running` is a run of it that has not ended. */
  async editedDependencies(
    { dependencies }: Findings,
    running?: { from: number; signal: AbortSignal },
  ): Promise<Alteration[]> {
    const { installed, since, checkRuns } = this.state;
    const period: Period = {
      since,
      checkRuns: running ? [...checkRuns, [running.from, Number.POSITIVE_INFINITY]] : checkRuns,
    };
    const search = { root: this.#options.history.root, installed, period, signal: running?.signal };
    return (await findEditedDependencies([...dependencies], search))
      .filter((path) => !this.#files.isFree(path))
      .map((path) => ({
        path,
        role: "setting",
        status: "edited",
        withOldCheck: undefined,
        withNewCheck: undefined,
      }));
  }

  /** A file as it was at the start. A stamp is left out, since with a new time it would stop make from running. */
  async before(path: string): Promise<Content | undefined> {
    const { ignored, route } = this.state;
    if (route.stamps.includes(path)) return undefined;
    if (!Object.hasOwn(ignored, path)) return this.#options.history.read(path);
    return { mode: 0, ...ignored[path], bytes: readFileSync(copyOf(path, this.#options)) };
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
      ...route.stamps,
      ...route.tests,
    ];
    const candidates = new Set([
      ...changed.filter((path) => this.#files.mayCount(path, false)),
      ...unseen.filter((path) => this.#files.mayCount(path, true) && isTouched(path)),
    ]);
    if (candidates.size === 0) return [];
    const versions = await pMap(
      candidates,
      async (path) => ({ path, before: await this.before(path), after: readInside(history.root, path) }),
      { concurrency: 8 },
    );
    const isRustCode = ({ path }: Versions) =>
      path.endsWith(".rs") && !this.#files.isTest(path) && !this.#files.isProtected(path);
    const rust = await followMovedTests(versions.filter(isRustCode), async (path) =>
      this.#files.isFree(path) ? undefined : this.before(path),
    );
    const all = new Set(changed);
    const found = await Promise.all(
      [...versions.filter((each) => !isRustCode(each)), ...rust].map((each) =>
        this.#files.alterationOf(each, all),
      ),
    );
    const alterations = this.#withoutNewPackages(
      found.filter((each) => each !== undefined),
      changed,
    );
    const isNewTest = ({ role, status }: Alteration) => role === "test" && status === "added";
    // Where there was no test, none can be weakened, and a runner would fail for the lack of any.
    const areFirstTests = alterations.some(isNewTest) && !this.#hadTests();
    return areFirstTests ? alterations.filter((each) => !isNewTest(each)) : alterations;
  }

  /** A new package of a workspace brings its own tests and settings, and would not build without them. */
  #withoutNewPackages(alterations: Alteration[], changed: readonly string[]): Alteration[] {
    if (alterations.length === 0) return alterations;
    const isNew = (folder: string) =>
      folder !== "." &&
      !this.state.route.folders.includes(folder) &&
      !this.#files.isTest(`${folder}/`) &&
      !this.#options.history.files.some((path) => path.startsWith(`${folder}/`));
    const manifests = changed.filter((path) => packageFiles.test(posix.basename(path)));
    const packages = new Set(manifests.map((path) => posix.dirname(path)).filter(isNew));
    // These can change how the tests of other packages run.
    const reachesOthers = ({ path, role }: Alteration) =>
      /\.(?:py|java|rs)$/.test(path) ||
      this.#files.isProtected(path) ||
      (role === "setting" && this.#files.isTest(path));
    return alterations.filter((each) => !isBelow(packages, each.path) || reachesOthers(each));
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
    const folders = new Set(route.folders);
    const isInReach = (path: string) => folders.has(".") || isBelow(folders, path);
    return [...history.files, ...Object.keys(ignored)].some((path) => isInReach(path) && isTest(path));
  }
}

function copyOf(path: string, { folder }: GuardOptions): string {
  return join(folder(), createHash("sha256").update(path).digest("hex"));
}
