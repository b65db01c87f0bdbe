import type { LaunchOptions, MessageTransport, RollcallError } from "@rollcall/acp-transport";
import type { Capabilities } from "./capabilities.js";
import type { Dialect } from "./dialect.js";
import type { Prices } from "./events.js";
import type { QuestionHandler } from "./questions.js";
import type { Confinement, FileAccess } from "./sandbox.js";
import type { Session, SessionOptions, SessionSummary } from "./session.js";

export type { FileAccess };

/** Milliseconds; zero or less turns one off. `sessionMs`, `requestMs` and `idleMs` measure silence. */
export interface Timeouts {
  /** The whole handshake. Default: 30 seconds. */
  initializeMs?: number;
  /** Opening a session, which can wait for MCP servers. Default: 5 minutes. */
  sessionMs?: number;
  /** Any other request. Default: 1 minute. */
  requestMs?: number;
  /** Silence in a turn. Default: 10 minutes. */
  idleMs?: number;
  /** The whole of a turn. Default: none. */
  turnMs?: number;
  /** How long a cancelled turn may go on before the agent is ended. Default: 5 seconds. */
  cancelMs?: number;
}

export interface ConnectOptions extends LaunchOptions {
  /** The version to offer. With 2 (a preview), an agent that answers 1 is spoken to in 1. Default: 1. */
  protocolVersion?: number;
  clientInfo?: { name: string; version: string };
  timeouts?: Timeouts;
  /** Whether the agent sees the same files as this process. Default: true, unless `spawn` is set without `files: true`. */
  sharesDisk?: boolean;
  /** The file bridge. Default: the local disk where the agent shares it, and otherwise off. */
  files?: boolean | FileAccess;
  /** The terminal bridge. Default: on. */
  terminal?: boolean;
  /**
   * Further paths that `edits` does not cover. A relative one is a name that is protected in every folder of the
   * workspace. `connectOptions` adds the settings of every built-in engine.
   */
  protectedPaths?: readonly string[];
  /** Runs the agent, its terminals and the file bridge in a sandbox. `@rollcall/acp-sandbox` makes one. */
  confinement?: Confinement;
  /** With a price for its model, a turn's `cost` is estimated from its tokens. */
  prices?: Prices;
  /** What is particular to this engine. A profile supplies it. */
  dialect?: Dialect;
  /** Handlers for the agent's requests, by method. They come before ours. */
  requests?: Readonly<Record<string, (params: unknown, context: { signal: AbortSignal }) => unknown>>;
  notifications?: Readonly<Record<string, (params: unknown) => void>>;
  /** Answers a form that belongs to no session, as during a login. Without it, one is declined. */
  onQuestion?: QuestionHandler;
  /** Gets each line of stdout that is no frame. */
  onNoise?: (text: string) => void;
  /** Ends the agent, during the handshake or at any time after. */
  signal?: AbortSignal;
}

/** The options of `connect`, less those that say which agent it is. */
export const connectOptionNames: Record<
  Exclude<keyof ConnectOptions, "command" | "dialect" | "install">,
  true
> = {
  args: true,
  cwd: true,
  env: true,
  passEnv: true,
  secrets: true,
  label: true,
  timeouts: true,
  protocolVersion: true,
  clientInfo: true,
  files: true,
  terminal: true,
  sharesDisk: true,
  protectedPaths: true,
  prices: true,
  confinement: true,
  spawn: true,
  maxFrameBytes: true,
  maxFrameDepth: true,
  tap: true,
  requests: true,
  notifications: true,
  onQuestion: true,
  onNoise: true,
  signal: true,
};

/** For an agent that is no child process. The file and terminal bridges are then off by default. */
export interface TransportOptions extends Omit<ConnectOptions, "command" | "args" | "install"> {
  /** A function is called once for each connection. */
  transport: MessageTransport | (() => MessageTransport);
}

export interface AgentInfo {
  name?: string;
  version?: string;
}

export interface AuthMethod {
  id: string;
  name?: string;
  /** Set where the login is a command for a terminal: the line to type, with its variables. */
  command?: string;
  /** The protocol forbids `authenticate` for this method. */
  terminalOnly?: true;
}

export interface Agent extends AsyncDisposable {
  readonly info: AgentInfo;
  readonly protocolVersion: number;
  /** What it says that it supports. */
  readonly advertised: Capabilities;
  /** `advertised`, plus what its profile knows that this version does without saying. */
  readonly capabilities: Capabilities;
  /** Abilities beyond `capabilities`, by name. With `steering`, a message can be injected into a running turn. */
  readonly features: Readonly<Record<string, boolean>>;
  readonly authMethods: readonly AuthMethod[];
  /** The whole answer to `initialize`. */
  readonly raw: unknown;
  readonly pid: number | undefined;
  /** Resolves with the reason once the agent is gone. Never rejects. */
  readonly closed: Promise<RollcallError>;
  newSession(options?: SessionOptions): Promise<Session>;
  /** Reopens a session, and replays its history to `onEvent`. */
  loadSession(id: string, options?: SessionOptions): Promise<Session>;
  /** Reopens a session with no replay. */
  resumeSession(id: string, options?: SessionOptions): Promise<Session>;
  forkSession(id: string, options?: SessionOptions): Promise<Session>;
  listSessions(options?: { cwd?: string }): Promise<SessionSummary[]>;
  deleteSession(id: string): Promise<void>;
  /** A method may open a browser and wait for a person, so this has no timeout. */
  authenticate(methodId: string, options?: { signal?: AbortSignal }): Promise<void>;
  logout(): Promise<void>;
  request(method: string, params?: unknown, options?: { signal?: AbortSignal }): Promise<unknown>;
  notify(method: string, params?: unknown): void;
  /** Closes its sessions, ends stdin, then signals what is left of the process tree. */
  close(): Promise<void>;
  /** Ends the process tree at once. */
  kill(): Promise<void>;
}
