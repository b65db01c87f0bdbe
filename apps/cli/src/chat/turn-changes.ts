import { randomBytes } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { loadSetup } from "@rollcall/acp-host/setup";
import type { ConversationControls } from "@rollcall/acp-runtime";
import {
  type FileChange,
  openWorkspace,
  type Rewrite,
  type SnapshotId,
  type Workspace,
} from "@rollcall/acp-task";
import { usageError } from "../program/errors.js";

interface Turn {
  before: SnapshotId;
  after: SnapshotId;
}

/** Why a turn has no snapshots. It is told only to someone who asks for them. */
interface Unrecorded {
  error: unknown;
}

/** What each turn did to the work tree, for `/diff`, `/undo` and `/redo`. */
export class TurnChanges {
  #workspace: Workspace | undefined;
  readonly #turns: (Turn | Unrecorded)[] = [];
  readonly #undone: { turn: Turn; patchFile: string | undefined }[] = [];

  /** Takes a snapshot before and after the turn, however that ends. */
  async record(conversation: ConversationControls, turn: () => Promise<void>): Promise<void> {
    const unrecorded = (error: unknown): Unrecorded => ({ error });
    const before = await this.#start(conversation).catch(unrecorded);
    try {
      await turn();
    } finally {
      const after = typeof before === "string" ? await this.#opened.snapshot().catch(unrecorded) : before;
      this.#turns.push(typeof after === "string" ? { before: before as SnapshotId, after } : after);
    }
  }

  async diff(): Promise<{ changes: FileChange[]; patch: string }> {
    const turn = this.#recordedTurns().at(-1);
    if (!turn) return { changes: [], patch: "" };
    const span = [turn.before, turn.after] as const;
    const [changes, patch] = await Promise.all([this.#opened.changes(...span), this.#opened.patch(...span)]);
    return { changes, patch: patch.toString() };
  }

  /** Takes back the last turn that changed a file. What that removes is first written to a patch, which outlasts the chat. */
  async undo(): Promise<(Rewrite & { patchFile?: string }) | undefined> {
    const turns = this.#recordedTurns();
    const withFiles = turns.findLast(
      ({ before, after }) => this.#opened.changedPaths(before, after).length > 0,
    );
    const turn = withFiles ?? turns.at(-1);
    if (!turn) return undefined;
    const patchFile = withFiles && (await this.#keepPatch(turn));
    const undone = await this.#opened.undo(turn.before, turn.after).catch(async (error: unknown) => {
      if (patchFile) await rm(patchFile, { force: true });
      throw explained(error, "undone");
    });
    this.#turns.length = this.#turns.indexOf(turn);
    this.#undone.push({ turn, patchFile });
    return { ...undone, patchFile };
  }

  async redo(): Promise<Rewrite | undefined> {
    const { turn, patchFile } = this.#undone.at(-1) ?? {};
    if (!turn) return undefined;
    const redone = await this.#opened.redo(turn.before, turn.after).catch((error: unknown) => {
      throw explained(error, "redone");
    });
    this.#undone.pop();
    this.#turns.push(turn);
    if (patchFile && redone.kept.length === 0) await rm(patchFile, { force: true });
    return redone;
  }

  async close(): Promise<void> {
    await this.#workspace?.close();
  }

  get #opened(): Workspace {
    if (this.#workspace) return this.#workspace;
    throw new Error("The workspace is not open");
  }

  async #start({ cwd, host, settings }: ConversationControls): Promise<SnapshotId> {
    if (host !== undefined) throw new RollcallError("unsupported", "/diff and /undo do not work on a host");
    if (this.#workspace) return this.#workspace.snapshot({ fresh: true });
    const writable = typeof settings.sandbox === "object" ? settings.sandbox.allowWrite : undefined;
    this.#workspace = await openWorkspace({ cwd, writable, feature: "/diff or /undo" });
    return this.#workspace.first;
  }

  /** The turns since the last one that has no snapshots. */
  #recordedTurns(): Turn[] {
    const last = this.#turns.at(-1);
    if (last && "error" in last) throw last.error;
    if (!this.#workspace) throw usageError("There has been no turn since this chat was opened");
    return this.#turns.slice(this.#turns.findLastIndex((turn) => "error" in turn) + 1) as Turn[];
  }

  async #keepPatch({ before, after }: Turn): Promise<string> {
    const folder = join((await loadSetup({ config: false })).stateDir, "patches");
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const file = join(
      folder,
      `${new Date().toISOString().slice(0, 10)}-undone-${randomBytes(3).toString("hex")}.patch`,
    );
    await this.#opened.writePatch(before, after, file);
    return file;
  }
}

function explained(error: unknown, verb: string): unknown {
  if (!(error instanceof RollcallError) || error.code !== "conflict") return error;
  return usageError(`Nothing was ${verb}. ${error.message}`, "/diff shows what the last turn did.");
}
