// Turns a planned task into what a worker is told, or says why a queue cannot run it.
import { basename, join } from "node:path";
import type { Setup } from "@rollcall/acp-host/setup";
import { union } from "@rollcall/acp-host/spec/internal";
import { type BatchTask, ensureNewBranch, type PlannedTask, type TaskOptions } from "@rollcall/acp-task";
import {
  BatchFolder,
  createFetcher,
  createValidator,
  findCommit,
  findGit,
  findRepository,
  git,
  gitBytes,
  hash,
  nameIn,
} from "@rollcall/acp-task/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import {
  fieldsOf,
  isSecretValue,
  Masker,
  omit,
  pick,
  RollcallError,
  withoutUndefined,
} from "@rollcall/helpers";
import type { Database } from "../database.js";
import { maxBytes } from "../rows.js";
import {
  isEngineId,
  isFetchable,
  parseWork,
  type Source,
  sentFields,
  type Work,
  workFormat,
} from "../work.js";

export interface PrepareOptions extends Pick<TaskOptions, "optionNames" | "signal"> {
  setup: Setup;
}

/** A source, and the repository on this machine that has its commit. */
export interface Pinned {
  source: Source;
  repository: string;
}

/** These are used up on this machine, or hold for every task of a batch. */
const usedHere = ["engine", "cwd", "ref", "branch", "worktree", "keep", "changes"];

/** Serves one run of a batch. Most tasks share their repository, so each is looked at once. */
export class Preparer {
  readonly #database: Database;
  readonly #options: PrepareOptions;
  readonly #done = new Map<string, Promise<unknown>>();
  readonly #masker: Masker;

  constructor(database: Database, options: PrepareOptions) {
    const { engineSettings } = options.setup;
    const keys = Object.values(engineSettings).map(({ apiKeyEnv = "" }) => process.env[apiKeyEnv] ?? "");
    this.#database = database;
    this.#options = options;
    this.#masker = new Masker([...childEnvironment().secrets, ...keys].filter(isSecretValue));
  }

  async check(task: PlannedTask, { attempts }: BatchTask): Promise<void> {
    const { spec, repo } = task;
    const { cwd = ".", ref, branch, output } = spec;
    const nameOf = (option: string) => nameIn(this.#options, option);
    const refuse = (message: string, hint?: string) => new RollcallError("unsupported", message, { hint });
    this.engineOf(task);
    const [stray] =
      Object.entries(withoutUndefined(omit(spec, [...sentFields, ...usedHere]))).find(
        ([, value]) => value !== false && !(typeof value === "object" && Object.keys(value).length === 0),
      ) ?? [];
    if (stray !== undefined)
      throw refuse(
        `${nameOf(stray)} cannot go through a queue`,
        stray === "copy"
          ? `Only the commit is sent. Make what else the task needs with ${nameOf("setupCommand")}.`
          : "A task names no key, endpoint, program, variable or file there. Set those on the workers.",
      );
    const sent = JSON.stringify([task.row, parseWork(this.workOf(task))]);
    if (this.#masker.mask(sent) !== sent)
      throw refuse("the task's text holds a credential of this machine, and none goes into a queue");
    if (output) await this.#once(["output", output], () => createValidator(output, nameOf("output")));
    if (repo !== undefined) return;
    await this.#pinFolder(cwd, ref);
    if (branch !== undefined && attempts === 0) await ensureNewBranch(branch, cwd);
  }

  /** What this machine's config forbids stays forbidden on a worker. The sandbox's allowances are the worker's. */
  workOf({ spec }: PlannedTask, source?: Source): Work {
    const { approve, sandbox } = this.#options.setup.defaults;
    const confined = fieldsOf(sandbox).readOnly ? { readOnly: true } : sandbox ? true : undefined;
    const sent = withoutUndefined({
      ...pick(spec, sentFields),
      prompt: spec.prompt,
      approve: spec.approve ?? approve,
      deny: union(typeof approve === "object" ? approve.deny : undefined, spec.deny),
      sandbox: spec.sandbox ?? confined,
    });
    return { format: workFormat, spec: sent, source };
  }

  /** The workers may know an engine that this machine does not. */
  engineOf({ spec: { engine } }: PlannedTask): string {
    if (typeof engine !== "string" || !isEngineId(engine))
      throw new RollcallError("unsupported", "a task in a queue names its engine by an id", {
        hint: "Add the engine to the workers' config.",
      });
    try {
      return this.#options.setup.engine(engine).id;
    } catch {
      return engine;
    }
  }

  /** Finds the commit that `ref` names now. A URL is fetched here too, since its branches are made here. */
  async locate({ repo, spec }: PlannedTask, batch: string): Promise<Pinned> {
    if (repo === undefined) return this.#pinFolder(spec.cwd ?? ".", spec.ref);
    const { setup, signal } = this.#options;
    const folder = join(new BatchFolder(setup.stateDir, batch).path, "repositories");
    const fetch = await this.#once(["fetcher"], async () => createFetcher(folder, signal));
    const { cwd, ref: commit } = await fetch(repo, spec.ref ?? "HEAD");
    const url = isFetchable(repo) ? repo : undefined;
    return { repository: cwd, source: { url, commit, name: folderName(cwd), subfolder: "" } };
  }

  /** Puts the commit in the queue, unless the workers can fetch it. So no task names a path on a worker. */
  async upload({ source: { url, commit }, repository }: Pinned): Promise<void> {
    if (url !== undefined) return;
    const database = this.#database;
    const { signal } = this.#options;
    const sql = (text: string, values: unknown[]) =>
      database.patiently(() => database.sql(text, values), signal);
    await this.#once(["pack", commit], async () => {
      const known = await sql("UPDATE rollcall.packs SET used_at = now() WHERE commit = $1 RETURNING 1", [
        commit,
      ]);
      if (known.length > 0) return;
      const context = { ...findGit(repository), signal };
      const listing = ["rev-list", "--objects", "--no-walk", commit];
      if (Number(await git(context, [...listing, "--disk-usage"])) > maxBytes)
        throw new RollcallError("unsupported", `The commit of ${repository} is over 100 MiB`, {
          hint: "Give its row a `repo` with a URL that the workers can fetch.",
        });
      const input = await gitBytes(context, listing);
      const bytes = await gitBytes(context, ["pack-objects", "--stdout", "--quiet"], { input });
      await sql("INSERT INTO rollcall.packs VALUES ($1, $2) ON CONFLICT DO NOTHING", [commit, bytes]);
    });
  }

  #pinFolder(cwd: string, ref: string | undefined): Promise<Pinned> {
    return this.#once(["folder", cwd, ref], async () => {
      const context = findGit(cwd);
      const { root, bare, settings } = await findRepository(context, "A batch", {
        mayBeBare: ref !== undefined,
      });
      const commit = await findCommit(context, ref ?? "HEAD");
      if (ref === undefined && (await hasUncommittedWork(context, settings))) {
        const message = `${root} has uncommitted work, and a worker gets only a commit`;
        throw new RollcallError("unsupported", message, {
          hint: 'Commit it, or give the row "ref": "HEAD" to go without it.',
        });
      }
      const modules = await git(context, ["ls-tree", "--full-tree", commit, ".gitmodules"]);
      if (!bare && modules !== "")
        throw new RollcallError("unsupported", `${root} has submodules, which a worker does not get`);
      const prefix = bare ? "" : (await gitBytes(context, ["rev-parse", "--show-prefix"])).toString();
      const source = { commit, name: folderName(root), subfolder: prefix.replace(/\/?\n$/, "") };
      return { repository: root, source };
    });
  }

  #once<Value>(what: unknown[], make: () => Promise<Value>): Promise<Value> {
    const key = hash(what);
    if (!this.#done.has(key)) this.#done.set(key, make());
    return this.#done.get(key) as Promise<Value>;
  }
}

/** No filter runs, since the repository's settings name the programs. */
async function hasUncommittedWork(
  context: ReturnType<typeof findGit>,
  settings: readonly { name: string }[],
): Promise<boolean> {
  const filters = settings.filter(({ name }) => name.startsWith("filter."));
  const emptied = filters.map(({ name }) => `--config-env=${name}=ROLLCALL_NOTHING`);
  const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules"];
  return (
    (await git({ ...context, env: { ...context.env, ROLLCALL_NOTHING: "" } }, [...emptied, ...status])) !== ""
  );
}

function folderName(root: string): string {
  return basename(root, ".git").replace(/^\W|[^\w.-]/g, "_") || "repository";
}
