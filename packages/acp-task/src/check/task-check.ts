// The check of one task: all that the loop of attempts needs to know of it.
import { constants } from "node:fs";
import { join, posix } from "node:path";
import { type Approve, RollcallError } from "@rollcall/acp-client";
import { joinWords } from "@rollcall/acp-client/internal";
import { createTemporaryFolder, type TemporaryFolder, withoutUndefined } from "@rollcall/helpers";
import type { CheckResult, CheckRun, Task } from "../types.js";
import { pathInside, realPath } from "../workspace/paths.js";
import type { SnapshotId } from "../workspace/snapshots.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Checker, type CheckPlace, openChecker } from "./checker.js";
import type { Guard } from "./guard.js";
import type { GuardState, History } from "./inspector.js";

/** Plain JSON, which changes with each call. With it, the workspace and the `folder`, another process can go on. */
export interface CheckState {
  /** The run of `checkFirst`. */
  before?: CheckRun;
  /** Whether the agent has been told that it altered the check. */
  told?: boolean;
  guard?: GuardState;
}

export interface CheckContext extends CheckPlace {
  /** Where the agent's files wait while the check runs on other versions of them. */
  stateDir: string;
  /** The deny rules that hold for the task. */
  deny?: readonly string[];
  /** For a task that is kept: a private folder that lasts as long as the `CheckState`. Default: a temporary one. */
  checkFolder?: string;
  names?: { mayChange?: string };
}

/** Why an attempt was not enough. */
export interface Problem {
  outcome: "check-failed" | "check-altered" | "invalid-output";
  summary: string;
  /** For the user, if the task ends here. */
  advice?: string;
  /** What to tell the agent. Absent if asking again would not help. */
  prompt?: string;
}

type Settings = Pick<Task, "checkTimeoutMs" | "protect" | "mayChange" | "signal" | "onEvent">;

export class TaskCheck {
  readonly state: CheckState;
  readonly #line: string;
  readonly #task: Settings;
  readonly #context: CheckContext;
  #checker?: Promise<Checker>;
  #guard?: Guard;
  #temporary?: TemporaryFolder;
  /** The check's folder, from the top of the work tree. */
  #folder = ".";

  constructor(line: string, task: Settings, context: CheckContext, state: CheckState = {}) {
    this.#line = line;
    this.#task = task;
    this.#context = context;
    this.state = state;
  }

  /** For `checkFirst`. Resolves with what to add to the prompt, too. */
  async runFirst({ guarded }: { guarded: boolean }): Promise<{ check: CheckResult; prompt: string }> {
    const check = await this.#announced(async () => {
      this.state.before ??= await (await this.#open()).run();
      return { ...this.state.before, guarded };
    });
    return { check, prompt: `The check fails now, and must pass.\n\n${describeRun(check)}` };
  }

  /** Call it before the first prompt. `start` is the snapshot that the task began with. Outside git there is none. */
  async begin(
    workspace: Workspace | undefined,
    start: SnapshotId | undefined = workspace?.first,
  ): Promise<void> {
    await this.#open();
    if (!workspace || start === undefined) return;
    const { cwd, stateDir, deny = [], checkFolder } = this.#context;
    const { protect = [], mayChange = [] } = this.#task;
    const { Guard } = await import("./guard.js");
    this.#folder = pathInside(workspace.root, realPath(cwd)) || ".";
    // A glob can name a file by its place in the folder that was copied.
    const original = posix.join(workspace.original ?? workspace.root, "/");
    const moved = (glob: string) =>
      glob.startsWith(original) ? join(workspace.root, glob.slice(original.length)) : glob;
    this.#guard = await Guard.open(
      {
        line: this.#line,
        cwd: this.#folder,
        protect: [...protect, ...deny.flatMap((rule) => /^edit:(.+)/s.exec(rule)?.[1]?.trim() ?? [])].map(
          moved,
        ),
        mayChange: mayChange.map(moved),
        history: historyOf(workspace, start),
        folder: () => checkFolder ?? (this.#temporary ??= createTemporaryFolder("rollcall-check-")).path,
        stateDir,
      },
      this.state.guard,
    );
    this.state.guard = this.#guard.state;
    this.state.guard.passedBefore ??= this.state.before?.passed;
  }

  /** Call it after a turn. `isLast` says that the agent gets no other attempt. */
  async judge({ isLast }: { isLast: boolean }): Promise<{ check: CheckResult; problem?: Problem }> {
    const { signal, onEvent } = this.#task;
    const check = await this.#announced(async () => {
      const { run } = await this.#open();
      const result = await (this.#guard?.judge({
        run,
        signal,
        notify: (notice) => onEvent?.({ type: "notice", ...notice }),
      }) ?? run());
      return { ...result, guarded: this.#guard !== undefined };
    });
    if (check.passed) return { check };
    if (!check.altered) return { check, problem: describeFailure(check) };

    const paths = check.altered.map((path) => posix.relative(this.#folder, path));
    const summary = `The check passes only with the changes to its own files: ${listSome(paths)}.`;
    const prompt = `${summary} Put those files back as they were, or install the package again, and fix the code itself. If the task needs these changes, keep them and say why.\n\nWithout them it fails.\n${describeRun(check)}`;
    const advice = `If they are meant, run it with ${acceptance(paths, this.#context.names?.mayChange)}`;
    const problem: Problem = {
      outcome: "check-altered",
      summary,
      advice,
      prompt: this.state.told ? undefined : prompt,
    };
    this.state.told ||= !isLast;
    return { check, problem };
  }

  async close(): Promise<void> {
    const checker = await this.#checker?.catch(() => undefined);
    this.#checker = undefined;
    await checker?.close();
    await this.#temporary?.remove();
  }

  #open(): Promise<Checker> {
    this.#checker ??= openChecker(this.#line, this.#task, this.#context);
    return this.#checker;
  }

  async #announced(run: () => Promise<Omit<CheckResult, "command">>): Promise<CheckResult> {
    await this.#task.onEvent?.({ type: "check-started", command: this.#line });
    const check = withoutUndefined({ command: this.#line, ...(await run()), before: this.state.before });
    await this.#task.onEvent?.({ type: "check-ended", check });
    return check;
  }
}

export function denyRulesOf(...policies: readonly (Approve | undefined)[]): string[] {
  return policies.flatMap((policy) => (typeof policy === "object" ? (policy.deny ?? []) : []));
}

/** Whether opening a workspace failed because the folder is in no git work tree, where a check goes unguarded. */
export function isOutsideGit(error: unknown): boolean {
  return error instanceof RollcallError && ["unsupported", "not-installed"].includes(error.code);
}

function historyOf(workspace: Workspace, start: SnapshotId): History {
  const { files, ignored } = workspace.list(start);
  return {
    root: workspace.root,
    files,
    ignored,
    async read(path) {
      const file = await workspace.readFile(start, path);
      return (
        file && {
          ...file,
          mode: file.mode & 0o777,
          isLink: (file.mode & constants.S_IFMT) === constants.S_IFLNK,
        }
      );
    },
    async look() {
      const now = await workspace.snapshot();
      return {
        changed: workspace.changedPaths(start, now),
        ignored: workspace.list(now).ignored,
        renamed: async () =>
          (await workspace.changes(start, now)).flatMap(({ path, oldPath }) => (oldPath ? path : [])),
      };
    },
  };
}

function describeRun({ command, output }: CheckResult): string {
  return `The check: ${command}\n${output === "" ? "It printed nothing." : `Its output:\n\n${output}`}`;
}

function describeFailure(check: CheckResult): Problem {
  const { exitCode } = check;
  const summary =
    exitCode === undefined ? "The check did not finish." : `The check failed with exit code ${exitCode}.`;
  return {
    outcome: "check-failed",
    summary,
    prompt: `${summary} Fix the cause, so that it passes.\n\n${describeRun(check)}`,
  };
}

const mostNamed = 8;

function listSome(paths: readonly string[]): string {
  return (
    paths.slice(0, mostNamed).join(", ") +
    (paths.length > mostNamed ? ` and ${paths.length - mostNamed} more` : "")
  );
}

/** The option that would accept these paths, as the user would write it. Many paths are given by their folders. */
function acceptance(paths: readonly string[], flag: string | undefined): string {
  const wider = (path: string) => (posix.dirname(path) === "." ? path : `${posix.dirname(path)}/**`);
  const globs = paths.length > mostNamed ? [...new Set(paths.map(wider))] : paths;
  if (!flag?.startsWith("-")) return `\`mayChange: ${JSON.stringify(globs)}\`.`;
  return globs.map((glob) => `${flag} ${joinWords([glob])}`).join(" ");
}
