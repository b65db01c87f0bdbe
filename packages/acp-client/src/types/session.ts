import type { SessionUsage, SlashCommand } from "./events.js";
import type { Approve, PermissionHandler } from "./permissions.js";
import type { QuestionHandler } from "./questions.js";
import type { AgentEventHandler, PromptOptions, Turn } from "./turn.js";

export type McpServer = (
  | { name: string; command: string; args?: readonly string[]; env?: Readonly<Record<string, string>> }
  | { name: string; type: "http" | "sse"; url: string; headers?: Readonly<Record<string, string>> }
) & {
  /** Its tools need no allow rule. A deny rule still stops them. */
  allowed?: boolean;
};

export interface SessionOptions {
  /** The workspace. Default: the agent's own `cwd`. */
  cwd?: string;
  /** Further workspace roots. */
  additionalDirectories?: readonly string[];
  mcpServers?: readonly McpServer[];
  model?: string;
  mode?: string;
  effort?: string;
  /** Any other config options, by id. */
  config?: Readonly<Record<string, string | boolean>>;
  /** Added to the system prompt where the agent has a route for that, else put ahead of the first prompt. */
  instructions?: string;
  /** A JSON Schema for every answer, for an engine that takes one only when a session opens. */
  outputSchema?: Readonly<Record<string, unknown>>;
  /** For a session that is reopened: the last `usage.cost` that it had. Without it, its next turn's cost is not known. */
  costSoFar?: SessionUsage["cost"];
  /** Default: `reads`. */
  approve?: Approve;
  onPermission?: PermissionHandler;
  onQuestion?: QuestionHandler;
  /** Gets the events that belong to no turn: replayed history, and updates between turns. */
  onEvent?: AgentEventHandler;
}

export const sessionOptionNames: Record<keyof SessionOptions, true> = {
  cwd: true,
  additionalDirectories: true,
  mcpServers: true,
  model: true,
  mode: true,
  effort: true,
  config: true,
  instructions: true,
  outputSchema: true,
  costSoFar: true,
  approve: true,
  onPermission: true,
  onQuestion: true,
  onEvent: true,
};

export interface Choice {
  id: string;
  name: string;
  description?: string;
}

export interface ConfigOption {
  id: string;
  name: string;
  category?: string;
  value?: string | boolean;
  /** Empty for a boolean. */
  choices: readonly Choice[];
}

export interface Session extends AsyncDisposable {
  readonly id: string;
  readonly cwd: string;
  /** Read afresh at every request, so it can be changed at any time. */
  approve: Approve;
  readonly model: string | undefined;
  readonly models: readonly Choice[];
  readonly mode: string | undefined;
  readonly modes: readonly Choice[];
  readonly effort: string | undefined;
  readonly efforts: readonly Choice[];
  readonly config: readonly ConfigOption[];
  readonly commands: readonly SlashCommand[];
  readonly usage: SessionUsage;
  /** How many message and tool events a load replayed. Zero means that the agent showed no history. */
  readonly replayed: number;
  /** Whether its agent runs in the sandbox. */
  readonly sandboxed: boolean;
  /** Whether its agent, and so its workspace, is on a host. */
  readonly remote: boolean;
  /** Prompts on one session queue. */
  prompt(text: string, options?: PromptOptions): Turn;
  /** Each takes a choice's id or its name. */
  setModel(model: string): Promise<void>;
  setMode(mode: string): Promise<void>;
  setEffort(effort: string): Promise<void>;
  setConfig(id: string, value: string | boolean): Promise<void>;
  /** Cancels its turns, ends its terminals, and closes it in the agent where that is supported. */
  close(): Promise<void>;
}

export interface SessionSummary {
  id: string;
  cwd?: string;
  title?: string;
  updatedAt?: string;
}
