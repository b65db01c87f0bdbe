import { readdir, unlink } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-client";
import { lockLog } from "../lock/lock.js";
import type { ConversationSummary, StoredConversation, UnreadableConversation } from "../types/stored.js";
import { storageFailure, systemCode } from "./errors.js";
import { type LogFile, logFile, nameOfFile } from "./names.js";
import { readLog } from "./read.js";
import { LogState } from "./state.js";
import { TurnFold } from "./turns.js";

export async function readConversation(file: LogFile): Promise<StoredConversation> {
  const state = new LogState();
  const fold = new TurnFold();
  const { header } = await readLog(file, (record) => {
    state.apply(record);
    fold.apply(record);
  });
  const turns = fold.turns().map((turn) => ({ ...turn, engine: turn.engine || header.engine }));
  return { ...state.summary(file.name, header), settings: state.settings, turns };
}

export async function readSummary(file: LogFile): Promise<ConversationSummary> {
  const state = new LogState();
  const { header } = await readLog(file, (record) => state.apply(record));
  return state.summary(file.name, header);
}

export async function listConversations(
  folder: string,
): Promise<(ConversationSummary | UnreadableConversation)[]> {
  const readable: ConversationSummary[] = [];
  const unreadable: UnreadableConversation[] = [];
  for (const name of await storedNames(folder)) {
    const file = logFile(folder, name);
    try {
      readable.push(await readSummary(file));
    } catch (cause) {
      const error = storageFailure(file, "read", cause);
      if (error.code !== "conversation-not-found") unreadable.push({ name, error });
    }
  }
  return [...readable.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)), ...unreadable];
}

/** A damaged log can be removed. One in a newer format is not ours to touch. */
export async function removeConversation(file: LogFile): Promise<void> {
  await readSummary(file).catch((error: unknown) => {
    if (systemCode(error) !== "log-damaged") throw error;
  });
  const unlock = await lockLog(file);
  try {
    await unlink(file.path);
  } catch (error) {
    throw storageFailure(file, "remove", error);
  } finally {
    await unlock();
  }
}

async function storedNames(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).flatMap((fileName) => nameOfFile(fileName) ?? []).sort();
  } catch (cause) {
    if (systemCode(cause) === "ENOENT") return [];
    throw new RollcallError("storage-failed", `Cannot list the conversations: ${String(cause)}`, { cause });
  }
}
