import { access, readdir, readFile, rm, unlink } from "node:fs/promises";
import { basename } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { withoutUndefined } from "@rollcall/helpers";
import { findHolder, findHolders, whileLocked } from "../lock.js";
import { removeAddress } from "../owner/connection.js";
import type {
  ConversationEvent,
  ConversationStatus,
  ConversationSummary,
  StoredConversation,
  StoredError,
  StoredTurn,
  UnreadableConversation,
} from "../types/events.js";
import { emptyView, reduceView, type TurnView } from "../view.js";
import {
  attachmentFolder,
  createLog,
  type LogFile,
  logFile,
  nameOfFile,
  storageFailure,
  systemCode,
} from "./file.js";
import { readLog } from "./read.js";
import type { Header } from "./records.js";
import { LogState, toEvent } from "./state.js";

export async function readConversation(file: LogFile): Promise<StoredConversation> {
  // Asked first: a writer that ends during the read has then written its turn's end.
  const hasWriter = (await findHolder(file)) !== undefined;
  const state = new LogState();
  const events: ConversationEvent[] = [];
  const { header } = await readLog(file, (record, top) => events.push(toEvent(state, record, top)));
  const turns = reduceView(emptyView, events).turns.flatMap((turn) => toStoredTurn(turn, hasWriter));
  return { ...state.summary(file.name, header), settings: state.settings, turns };
}

/** A prompt that was never sent is no part of the history. */
export function toStoredTurn(turn: TurnView, hasWriter: boolean): StoredTurn[] {
  const { id, startedAt, engine, prompt, attachments, entries, denied, outcome, usage, cost, error } = turn;
  if (startedAt === undefined || engine === undefined) return [];
  const stored = {
    id,
    startedAt,
    engine,
    prompt,
    attachments,
    entries,
    ...(denied.length > 0 && { denied }),
  };
  if (outcome === "running" || outcome === "interrupted") {
    return [{ ...stored, outcome: "unfinished", state: hasWriter ? outcome : "interrupted" }];
  }
  return [withoutUndefined({ ...stored, outcome, usage, cost, error: error && briefError(error) })];
}

function briefError({ code, message, retryable, reason, retryAfterMs }: StoredError): StoredTurn["error"] {
  return withoutUndefined({ code, message, retryable, reason, retryAfterMs });
}

export async function readState(file: LogFile): Promise<{ state: LogState; header: Header }> {
  const state = new LogState();
  const { header } = await readLog(file, (record) => state.apply(record));
  return { state, header };
}

export async function findConversation(
  file: LogFile,
): Promise<Omit<StoredConversation, "turns"> | undefined> {
  try {
    const { state, header } = await readState(file);
    return { ...state.summary(file.name, header), settings: state.settings };
  } catch (error) {
    if (systemCode(error) === "conversation-not-found") return undefined;
    throw error;
  }
}

export async function readStatus(file: LogFile): Promise<ConversationStatus> {
  const holder = await findHolder(file);
  return (await readState(file)).state.status(file.name, holder?.pid);
}

export async function listConversations(
  folder: string,
): Promise<(ConversationSummary | UnreadableConversation)[]> {
  const readable: ConversationSummary[] = [];
  const unreadable: UnreadableConversation[] = [];
  const names = await storedNames(folder);
  const holders = await findHolders(folder);
  for (const name of names) {
    const file = logFile(folder, name);
    try {
      const { state, header } = await readState(file);
      const isOpen = holders.has(basename(file.path));
      readable.push({ ...state.summary(name, header), state: isOpen ? state.activity : "stopped" });
    } catch (cause) {
      const error = storageFailure(file, "read", cause);
      if (error.code !== "conversation-not-found") unreadable.push({ name, error });
    }
  }
  return [...readable.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)), ...unreadable];
}

/** A damaged log can be removed. One in a newer format is not ours to touch. */
export async function removeConversation(file: LogFile): Promise<void> {
  await readState(file).catch((error: unknown) => {
    if (systemCode(error) !== "log-damaged") throw error;
  });
  await whileLocked(file, async () => {
    await unlink(file.path);
    await rm(attachmentFolder(file), { recursive: true, force: true });
    await removeAddress(file);
  }).catch((error: unknown) => {
    throw storageFailure(file, "remove", error);
  });
}

/** The new log is whole on disk before the old one goes. */
export async function moveConversation(source: LogFile, target: LogFile): Promise<void> {
  await checkNameIsFree(target);
  await whileLocked(source, async () => {
    if ((await readState(source)).state.queue.size > 0)
      throw new RollcallError(
        "conversation-busy",
        `${source.name} cannot move while prompts wait in its queue`,
      );
    await createNewLog(target, () => readFile(source.path));
    await unlink(source.path);
  });
}

/** Throws `conversation-exists` if the name is taken. `content` is made while no other process can take it. */
export async function createNewLog(target: LogFile, content: () => Promise<Buffer>): Promise<void> {
  await checkNameIsFree(target);
  await whileLocked(target, async () => {
    await checkNameIsFree(target);
    await createLog(target, await content());
  });
}

async function checkNameIsFree({ name, path }: LogFile): Promise<void> {
  const [found] = await Promise.allSettled([access(path)]);
  if (found.status === "rejected") return;
  throw new RollcallError("conversation-exists", `There is already a conversation named ${name}`);
}

async function storedNames(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).flatMap((fileName) => nameOfFile(fileName) ?? []).sort();
  } catch (cause) {
    if (systemCode(cause) === "ENOENT") return [];
    throw new RollcallError("storage-failed", `Cannot list the conversations: ${String(cause)}`, { cause });
  }
}
