import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { Header } from "../log/records.js";
import type { ConversationOptions } from "../types/conversation.js";
import type { ConversationSummary, UnreadableConversation } from "../types/stored.js";

/** Where a conversation runs. On a host, `cwd` is that machine's to resolve. */
export interface ConversationLocation {
  engine: string;
  cwd?: string;
  host?: string;
}

type RequestedLocation = Pick<ConversationOptions, "engine" | "cwd" | "host">;

export function newLocation(name: string, { engine, cwd, host }: RequestedLocation): ConversationLocation {
  if (engine === undefined) {
    throw new RollcallError("conversation-not-found", `There is no conversation named ${name}`, {
      hint: "Name an engine to begin one.",
    });
  }
  return { engine, host, cwd: host === undefined ? resolve(cwd ?? ".") : cwd };
}

/** An agent keeps its sessions by machine and folder, so a conversation that moved would lose its own. */
export async function storedLocation(
  name: string,
  { engine, cwd, host }: Pick<Header, "engine" | "cwd" | "host">,
  asked: RequestedLocation,
): Promise<ConversationLocation> {
  const refuse = (difference: string) =>
    new RollcallError("conversation-mismatch", `The conversation ${name} runs ${difference}`, {
      hint: "Leave that out to go on as before, or fork the conversation by replay to move it.",
    });
  if (asked.engine !== undefined && asked.engine !== engine)
    throw refuse(`on ${engine}, not ${asked.engine}`);
  if (asked.host !== undefined && asked.host !== host)
    throw refuse(`on ${host ?? "this machine"}, not ${asked.host}`);
  if (asked.cwd !== undefined && asked.cwd !== cwd) {
    const same = host === undefined && (await realFolder(asked.cwd)) === (await realFolder(cwd));
    if (!same) throw refuse(`in ${cwd}, not ${asked.cwd}`);
  }
  return { engine, cwd, host };
}

/** `listed` is newest first. On a host, any folder will do unless one is asked for. */
export async function findLatest(
  listed: readonly (ConversationSummary | UnreadableConversation)[],
  { cwd, host, engine }: RequestedLocation,
): Promise<ConversationSummary | undefined> {
  const folder = host === undefined ? await realFolder(cwd ?? ".") : cwd;
  for (const found of listed) {
    if ("error" in found || found.host !== host || found.engine !== (engine ?? found.engine)) continue;
    if (folder === undefined || folder === (host === undefined ? await realFolder(found.cwd) : found.cwd))
      return found;
  }
  return undefined;
}

function realFolder(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}
