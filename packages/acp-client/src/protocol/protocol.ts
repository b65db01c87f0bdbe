import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Fields } from "@rollcall/helpers";
import type { SessionFeed, UpdateReaders } from "../session/feed.js";
import type { AgentInfo, AuthMethod } from "../types/agent.js";
import type { Capabilities } from "../types/capabilities.js";
import type { McpServer } from "../types/session.js";

/** What this client offers, whichever version carries it. */
export interface ClientOffer {
  info: { name: string; version: string };
  files: boolean;
  terminal: boolean;
  meta?: Fields;
}

export interface Handshake {
  info: AgentInfo;
  advertised: Capabilities;
  authMethods: AuthMethod[];
  takesSystemPrompt: boolean;
  takesDirectories: boolean;
  takesLogout: boolean;
  takesStdioMcp: boolean;
}

export type Opening = "new" | "load" | "resume" | "fork";

export interface OpenParams {
  sessionId?: string;
  cwd: string;
  additionalDirectories?: string[];
  systemPrompt?: { mode: "append"; content: ContentBlock[] };
  _meta?: Record<string, unknown>;
}

/** What a version needs to send a prompt and find its end. */
export interface PromptSender {
  send(onResponse?: (result: unknown) => void): Promise<unknown>;
  /** Calls back once the agent has been silent for a short while, unless the result is called first. */
  afterSilence(callback: () => void): () => void;
}

/** The seam between ACP's versions: all that differs on the wire is one of these. */
export interface Protocol {
  version: number;
  loginMethod: string;
  logoutMethod: string;
  /** Whether the agent can call the file and terminal bridges. */
  hasBridges: boolean;
  /** Whether an agent may go on replaying history after it has answered a load. */
  replaysLate: boolean;
  /** What it means when a turn ends with no stop reason. */
  impliedStopReason?: string;
  updates: UpdateReaders;
  initializeParams(offer: ClientOffer): object;
  readHandshake(result: Fields, launch: readonly string[]): Handshake;
  openRequest(
    how: Opening,
    params: OpenParams,
    servers: readonly McpServer[],
  ): [method: string, params: object];
  configValue(value: string | boolean): object;
  /** The call that sets a model or a mode which is no config option. */
  legacySelect(setting: string, id: string): [method: string, params: object] | undefined;
  /** Resolves with the fields that end the turn (`stopReason`, `usage`). */
  awaitTurnEnd(prompt: PromptSender, feed: SessionFeed): Promise<unknown>;
  /** The tool call that a permission request is about, as a patch. */
  permissionSubject(params: Fields): Fields;
}
