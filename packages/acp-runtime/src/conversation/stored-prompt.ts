import { mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Attachment, RollcallError } from "@rollcall/acp-client";
import { fieldNames, settingsFromStored, settingsToStore } from "@rollcall/acp-host/spec/internal";
import { type Masker, pick, withoutUndefined } from "@rollcall/helpers";
import { attachmentFolder, type LogFile, now, ownerOnly, storageFailure } from "../log/file.js";
import { maskRecord } from "../log/recorder.js";
import { isSameData, type QueuedRecord } from "../log/records.js";
import { LogWriter } from "../log/writer.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { ResolvedPromptOptions } from "./plan.js";

/** In `needs`: the log has this prompt only in masked form, so nothing can make it run after a crash. */
const maskedPrompt = "a credential in the prompt";

export interface Prompt extends Pick<QueuedRecord, "key" | "replaces" | "taskId"> {
  text: string;
  options: ResolvedPromptOptions;
}

/** The record of a prompt that will run with these settings. It also stores the prompt's attachments. */
export function storePrompt(
  log: LogWriter,
  prompt: Prompt,
  settings: ConversationSettings,
  mask: Masker,
): QueuedRecord {
  const { signal: _signal, settings: _settings, attachments = [], ...rest } = prompt.options;
  const options = withoutUndefined(
    Object.fromEntries(Object.entries(rest).filter(([, value]) => typeof value !== "function")),
  );
  const id = log.state.nextId("turn");
  const whole = {
    type: "queued" as const,
    id,
    at: now(),
    text: prompt.text,
    key: prompt.key,
    replaces: prompt.replaces,
    taskId: prompt.taskId,
    options: { ...options, attachments },
  };
  const masked = maskRecord(whole, mask);
  if (attachments.length > 0) writeAttachments(log.file, id, masked.options.attachments);

  const { type: _type, ...toStore } = maskRecord(
    { type: "settings" as const, ...settingsToStore(settings) },
    mask,
  );
  const needs = [...namesOfUnstored(settings), ...(isSameData(whole, masked) ? [] : [maskedPrompt])];
  const stored = attachments.length > 0 ? { ...options, attachments: attachments.length } : options;
  // The conversation may have lost its sandbox by the time that another process runs this prompt.
  const sandboxAlone = toStore.sandbox ? { sandbox: toStore.sandbox } : undefined;
  return {
    ...whole,
    needs: needs.length > 0 ? needs : undefined,
    options: Object.keys(stored).length > 0 ? stored : undefined,
    settings: isSameData(toStore, log.state.settings) ? sandboxAlone : toStore,
  };
}

/** The turn of an earlier prompt with this one's key. */
export function findRepeated({ state }: LogWriter, { key, text }: Prompt, mask: Masker): string | undefined {
  if (key === undefined) return undefined;
  if (typeof key !== "string" || key === "" || key.length > 1000)
    throw new RollcallError("invalid-option", "A prompt's key must be text of 1 to 1,000 characters");
  // The log would hold it masked, where two such keys are the same.
  if (mask.mask(key) !== key)
    throw new RollcallError("invalid-option", "A prompt's key must not look like a credential");
  const earlier = state.turnWithKey(key, mask.mask(text));
  if (!earlier || earlier.hasSameText) return earlier?.id;
  throw new RollcallError("key-reused", `The prompt ${earlier.id} has this key, and another text`, {
    kind: "usage",
    hint: "This prompt was not stored. Give each new prompt a new key.",
  });
}

export function checkReplaceable({ state }: LogWriter, { replaces }: Prompt): void {
  const obstacle = replaces !== undefined && state.whyNotReplaceable(replaces);
  if (obstacle)
    throw new RollcallError("turn-not-replaceable", `${obstacle}, so ${replaces} stays`, { kind: "usage" });
}

/** A prompt that an earlier process left in the queue. It throws if that cannot run as it was asked for. */
export function recoverPrompt(file: LogFile, record: QueuedRecord, opened: ConversationSettings): Prompt {
  const given = namesOfUnstored(opened);
  const missing = (record.needs ?? []).filter((name) => !given.includes(name));
  if (missing.length > 0) {
    const message = `The queued prompt ${record.id} was not run: it needs what is not stored (${missing.join(", ")})`;
    throw new RollcallError("prompt-not-recovered", message, {
      hint: "Its text is in the log. Send it again.",
    });
  }
  const { attachments, ...options } = record.options ?? {};
  return {
    text: record.text,
    options: {
      ...options,
      attachments: attachments ? readAttachments(file, record.id) : undefined,
      settings: record.settings && settingsFromStored(record.settings),
    },
  };
}

export async function dropQueued(file: LogFile, turnIds: readonly string[]): Promise<string[]> {
  const log = await LogWriter.open(file);
  try {
    log.checkStillOurs();
    const ids = [...log.state.queue.keys()].filter((id) => turnIds.includes(id));
    log.append(...log.state.interruptionRecords(ids));
    await log.sync();
    for (const id of ids) forgetAttachments(file, id);
    return ids;
  } finally {
    await log.close();
  }
}

/** Call it when the prompt has left the queue. */
export function forgetAttachments(file: LogFile, id: string): void {
  try {
    rmSync(attachmentsFile(file, id), { force: true });
    rmdirSync(attachmentFolder(file));
  } catch {
    // Another prompt's are still in the folder.
  }
}

const unstoredNames = [
  ...fieldNames("secret").filter((name) => name !== "secrets"),
  "spawn",
  "additionalDirectories",
];

/** Most of these can hold credentials, so only their names are stored. */
function namesOfUnstored({ launch = {}, ...settings }: ConversationSettings): string[] {
  const all = pick(
    { ...settings, ...launch, apiKey: launch.apiKey ?? launch.endpoint?.apiKey },
    unstoredNames,
  );
  const isGiven = (value: unknown) =>
    typeof value === "object"
      ? Object.values(value ?? {}).some((each) => each !== undefined)
      : value !== undefined;
  return Object.entries(all).flatMap(([name, value]) => (isGiven(value) ? name : []));
}

function attachmentsFile(file: LogFile, id: string): string {
  // The id comes from the log, and must not lead out of the folder.
  return join(attachmentFolder(file), `${id.replace(/\W/g, "")}.json`);
}

function writeAttachments(file: LogFile, id: string, attachments: readonly Attachment[]): void {
  try {
    mkdirSync(attachmentFolder(file), { recursive: true, mode: 0o700 });
    writeFileSync(attachmentsFile(file, id), JSON.stringify(attachments), { mode: ownerOnly, flush: true });
  } catch (error) {
    throw storageFailure(file, "write", error);
  }
}

function readAttachments(file: LogFile, id: string): Attachment[] {
  try {
    return JSON.parse(readFileSync(attachmentsFile(file, id), "utf8")) as Attachment[];
  } catch (error) {
    throw storageFailure(file, "read an attachment in", error);
  }
}
