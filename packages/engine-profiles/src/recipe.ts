export type ModelApi = "chat-completions" | "responses" | "messages" | "generate-content";

/** A tool call as the model writes it. */
export interface ToolUse {
  name: string;
  input: Record<string, unknown>;
}

/**
 * The agent's own settings, all pointing at a second server, which must get nothing when there is an endpoint.
 * `{url}` is that server's origin, and `{model}` the recipe's first model. An object is written as JSON.
 */
export interface RivalSettings {
  /** By path under the workspace. */
  workspace?: Readonly<Record<string, string | object>>;
  /** By path under the user's home folder. */
  home?: Readonly<Record<string, string | object>>;
  env?: Readonly<Record<string, string>>;
}

/** How a scripted model drives one engine. Paths are absolute. */
export interface Recipe {
  api: ModelApi;
  /** What follows the scripted model's origin in the endpoint's URL: `/v1`, or nothing. */
  basePath: string;
  /** The model to hand over, and another that the session can then switch to. */
  models: readonly [first: string, second?: string];
  /**
   * Turns off retries, updates and side requests. In a value, `{url}` is the scripted model's origin,
   * `{model}` the first model, `{home}` the agent's throwaway home, and `{cache}` a folder in which the agent may unpack or compile itself.
   */
  env?: Readonly<Record<string, string>>;
  /** Settings files, by their path within that home. Their text takes the same placeholders. */
  files?: Readonly<Record<string, string>>;
  /** A workspace's settings files that turn retries down, for an agent with no variable for that. */
  fewerRetries?: Readonly<Record<string, string>>;
  rivalSettings?: RivalSettings;
  /** Laid over the profile's, for an agent that has no profile of its own. */
  bridges?: { files?: boolean; terminal?: boolean };
  limits?: readonly { id: string; text: string }[];
  tools: {
    read: (path: string) => ToolUse;
    write: (path: string, content: string) => ToolUse;
    edit: (path: string, oldText: string, newText: string) => ToolUse;
    shell: (command: string) => ToolUse;
    /** The ordinary way to run a command, for an engine whose `shell` asks for more rights. */
    plainShell?: (command: string) => ToolUse;
    /** The steps that call an MCP server's tool, where that is not simply the offered tool with its name. */
    mcp?: (server: string, tool: string, input: Record<string, unknown>) => readonly ToolUse[];
    /** Starts a subagent, whose model is to get this prompt. */
    subagent?: (prompt: string) => ToolUse;
    question?: (text: string, options: readonly string[]) => ToolUse;
  };
}
