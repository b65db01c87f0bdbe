import { createHash } from "node:crypto";
import type { EngineProfile } from "@rollcall/engine-profiles";
import manifest from "../../package.json" with { type: "json" };
import type { SteerResult } from "../conversation/prompt-queue.js";
import type { SessionState } from "../types/conversation.js";
import type { RequestAnswer, StoredError } from "../types/events.js";
import type { ConversationPromptOptions } from "../types/live.js";
import type { StoredSettings } from "../types/stored.js";

/** Both ends must have the same version. An older owner would drop an option that it does not know, such as a guard. */
export const ownerVersion: string = manifest.version;

export interface OwnerState {
  engine: string;
  cwd: string;
  host?: string;
  seq: number;
  isIdle: boolean;
  settings: StoredSettings;
  session?: SessionState;
}

/** Hashes of what the owner starts its agent from, so that a client can tell if its own differs. */
export interface LaunchPrint {
  profile: string;
  /** The profile's `passEnv`, and a hash of each of the owner's variables that it names. */
  passEnv: readonly string[];
  variables: Readonly<Record<string, string>>;
}

/** Events are not sent: a client reads them from the log, so it cannot slow the owner. */
export interface OwnerCalls {
  hello(params: { token: string }): OwnerState & { print: LaunchPrint };
  state(params: object): OwnerState;
  /** With `ifIdle`, a busy owner answers at once, and the settings wait for the client's prompt. */
  start(params: Pick<ConversationPromptOptions, "settings"> & { ifIdle: boolean }): OwnerState;
  /** Answers with the turn's id once the prompt is on disk. */
  prompt(params: { text: string; options: ConversationPromptOptions }): string;
  answer(params: { id: string; answer: RequestAnswer }): void;
  inject(params: { text: string; turnId: string }): boolean;
  steer(params: { text: string; turnId?: string }): SteerResult;
  cancel(params: { turnId?: string }): string | undefined;
  stop(params: object): void;
}

export interface Reply {
  value?: unknown;
  error?: StoredError;
}

/** The owner's one notification: it cannot write the log, where a client would otherwise wait for its turn's end. */
export const logFailed = "logFailed";

export function profilePrint({ command, args, env }: EngineProfile): string {
  return hash(JSON.stringify([command, args, env]));
}

/** The variables that the engine takes its account and endpoint from. */
export function variablePrints(passEnv: readonly string[]): Record<string, string> {
  const isPassed = (name: string) =>
    passEnv.some((pattern) =>
      pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern,
    );
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = ""]) =>
      isPassed(name) ? [[name, hash(value)]] : [],
    ),
  );
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}
