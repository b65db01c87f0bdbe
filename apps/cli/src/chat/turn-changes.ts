import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { FileChange } from "@rollcall/acp-task";
import { applyPatch, openSnapshots, type Snapshot, type Snapshots } from "@rollcall/acp-task/internal";
import { createTemporaryFolder } from "@rollcall/helpers";
import { usageError } from "../program/errors.js";

interface RecordedTurn {
  snapshots: Snapshots;
  before: Snapshot;
  after: Snapshot;
}

/** What the last turn did to the work tree, for `/diff` and `/undo`. */
export class TurnChanges {
  #snapshots: Snapshots | undefined;
  /** An error is why the last turn has no snapshots. It is told only to someone who asks for them. */
  #last: RecordedTurn | { error: unknown } = { error: usageError("There has been no turn yet") };

  /** Takes a snapshot before and after the turn, however that ends. */
  async record(place: { cwd: string; host: string | undefined }, turn: () => Promise<void>): Promise<void> {
    const start = await this.#takeFirst(place).catch((error: unknown) => ({ error }));
    try {
      await turn();
    } finally {
      this.#last =
        "error" in start
          ? start
          : await start.snapshots.take().then(
              (after) => ({ ...start, after }),
              (error: unknown) => ({ error }),
            );
    }
  }

  diff(): Promise<{ changes: FileChange[]; patch: string }> {
    const { snapshots, before, after } = this.#lastTurn();
    return withPatchFile(async (file) => {
      const changes = await snapshots.changes(before, after, file);
      return { changes, patch: await readFile(file, "utf8") };
    });
  }

  /** Puts back every file that the turn changed, or none. Resolves with what the turn had changed. */
  async undo(): Promise<FileChange[]> {
    const { snapshots, before, after } = this.#lastTurn();
    const changes = await snapshots.changes(before, after);
    const changedSince = new Set(pathsOf(await snapshots.changes(after, await snapshots.take())));
    const conflicts = pathsOf(changes).filter((path) => changedSince.has(path));
    if (conflicts.length > 0) {
      throw usageError(
        `Nothing was undone, because these have changed since the turn: ${conflicts.join(", ")}`,
        "/diff shows what the turn did.",
      );
    }
    const tooLarge = changes.find((change) => change.tooLarge);
    if (tooLarge) throw usageError(`Nothing was undone, because ${tooLarge.path} is too large to put back`);
    if (changes.length === 0) return changes;
    await withPatchFile(async (file) => {
      await snapshots.changes(after, before, file);
      await applyPatch(snapshots.root, file);
    });
    this.#last = { error: usageError("The last turn has been undone already") };
    return changes;
  }

  async close(): Promise<void> {
    await this.#snapshots?.close();
  }

  /** Each turn starts afresh, since the one before may have added a repository or changed what git ignores. */
  async #takeFirst({ cwd, host }: { cwd: string; host: string | undefined }) {
    if (host !== undefined) throw new RollcallError("unsupported", "/diff and /undo do not work on a host");
    await this.close();
    const snapshots = await openSnapshots(cwd, { feature: "/diff or /undo" });
    this.#snapshots = snapshots;
    return { snapshots, before: snapshots.first };
  }

  #lastTurn(): RecordedTurn {
    if ("error" in this.#last) throw this.#last.error;
    return this.#last;
  }
}

function pathsOf(changes: readonly FileChange[]): string[] {
  return changes.flatMap(({ path, oldPath }) => (oldPath === undefined ? [path] : [oldPath, path]));
}

function withPatchFile<Result>(use: (file: string) => Promise<Result>): Promise<Result> {
  const folder = createTemporaryFolder("rollcall-patch-");
  return use(join(folder.path, "turn.patch")).finally(folder.remove);
}
