import { createHash, randomBytes } from "node:crypto";
import { realpath } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { type ConversationSummary, createRuntime, type Runtime } from "@rollcall/acp-runtime";
import type { StoredTask } from "@rollcall/acp-task";
import type { SessionFlags } from "../launch/flags.js";
import { chooseTarget, type Target } from "../launch/setup.js";
import { plainLine } from "../output/plain.js";
import { usageError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";

export function runtimeOf(setup: Setup, stateDir: string = setup.stateDir): Runtime {
  // A person who comes back should not wait for a start, and a script that fills a queue should hear of it soon.
  return createRuntime({ setup, stateDir, idleMs: 0, maxQueue: 100 });
}

export const newChatName = (): string => `chat-${randomBytes(3).toString("hex")}`;
export const isChatName = (name: string): boolean => /^chat-[\da-f]{6}$/.test(name);

/** A chat that got neither a name nor a message is not worth keeping. Resolves with whether it was removed. */
export async function removeIfEmptyChat(runtime: Runtime, name: string): Promise<boolean> {
  if (!isChatName(name) || (await runtime.find(name))?.turnCount !== 0) return false;
  const { state, queue } = await runtime.status(name);
  if (state !== "stopped" || queue.length > 0) return false;
  await runtime.remove(name);
  return true;
}

export interface Located {
  name: string;
  stateDir: string;
  /** It applies no config, so it needs no engine and no key. */
  runtime: Runtime;
  /** Set if the name was a task's id, which stands for its conversation. */
  task?: StoredTask;
}

export async function locate(setup: Setup, given: string): Promise<Located> {
  const tasks = /^[\da-f]{12}$/.test(given)
    ? (await import("@rollcall/acp-task")).openTasks(setup)
    : undefined;
  const task = await tasks?.get(given).catch((error: RollcallError) => {
    if (error.code !== "task-not-found") throw error;
    return undefined;
  });
  const { name, stateDir } = task?.conversation ?? { name: given, stateDir: setup.stateDir };
  return { name, stateDir, runtime: createRuntime({ stateDir }), task };
}

/** The conversation that `--session`, `--continue` or `--resume` stands for. `resume` is kept only for a new one. */
export async function chooseConversation(
  setup: Setup,
  name: string | undefined,
  invocation: Invocation<SessionFlags>,
  warm: boolean,
): Promise<{ session: string; stateDir: string; stored?: ConversationSummary; resume?: string }> {
  const { flags } = invocation;
  const chosen = await chooseName(setup, { name, argv: invocation.argv, host: flags.host }, flags);
  const { name: session, stateDir, runtime, task } = await locate(setup, chosen);
  const stored = await runtime.find(session);
  if (stored && flags.resume !== undefined && flags.session !== undefined)
    throw usageError(
      `There is already a conversation named ${session}`,
      "Leave out --resume to go on with it, or give a new name.",
    );
  if (flags.record !== undefined && (warm || (stored && (await hasOwner(runtime, session))))) {
    const hint = `Leave out --warm and --detach, and end a running owner with: rollcall sessions stop ${session}`;
    throw usageError("--record does not work through an owner process", hint);
  }
  if (stored && flags.cwd === undefined && !task?.spec.worktree) await warnOfOtherFolder(stored);
  return { session, stateDir, stored, resume: stored ? undefined : flags.resume };
}

async function chooseName(setup: Setup, target: Target, flags: SessionFlags): Promise<string> {
  const { session, resume, cwd, host } = flags;
  if (flags.continue) {
    if (session !== undefined || resume !== undefined)
      throw usageError("--continue finds the conversation itself", "Leave out --session and --resume.");
    const isNamed = target.name !== undefined || target.argv.length > 0;
    const engine = isNamed ? chooseTarget(setup, target).id : undefined;
    const runtime = runtimeOf(setup);
    const latest = await runtime.latest({ cwd, host, engine });
    // A chat that was killed before its first message must not hide the one before.
    if (latest && (await removeIfEmptyChat(runtime, latest.name))) return chooseName(setup, target, flags);
    if (latest) return latest.name;
    const message = `This folder has no conversation${engine ? ` with ${engine}` : ""} to continue`;
    const hint = "A conversation is stored by --session NAME, or by a chat at a terminal.";
    throw new RollcallError("conversation-not-found", message, { hint });
  }
  if (resume?.trim() === "")
    throw usageError("--resume needs a session's id", "rollcall sessions list --native ENGINE shows them.");
  if (session !== undefined) return session;
  // The same id always gives the same name, so that a second --resume goes on where the first left off.
  const digest = createHash("sha256").update(String(resume)).digest("hex").slice(0, 8);
  const { id } = chooseTarget(setup, target);
  return `${id.replace(/[^a-z0-9]/gi, "").slice(0, 40) || "agent"}-${digest}`;
}

async function hasOwner(runtime: Runtime, name: string): Promise<boolean> {
  const owner = await runtime.join(name);
  await owner?.close();
  return owner !== undefined;
}

async function warnOfOtherFolder({ name, cwd, host }: ConversationSummary): Promise<void> {
  const [own, current] = await Promise.all([cwd, "."].map((folder) => realpath(folder).catch(() => folder)));
  if (host !== undefined || own === current) return;
  warn(
    `The conversation ${name} works in ${plainLine(cwd)}, and not in the current folder`,
    "To work here, give --session another name. To go on there without this warning, give that folder as --cwd.",
  );
}
