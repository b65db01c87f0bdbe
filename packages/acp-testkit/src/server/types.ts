export type Fields = Record<string, unknown>;

/** One JSON-RPC message. */
export interface Frame {
  jsonrpc?: string;
  id?: string | number | null;
  method?: string;
  params?: Fields;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

export interface StoredSession {
  id: string;
  cwd: string;
  history: { role: "user" | "agent"; text: string }[];
  /** The current value of each setting, by its id. */
  settings: Record<string, unknown>;
}

/** One request or notification from the client, and the means to act on it. */
export interface Call {
  id: Frame["id"];
  method: string;
  params: Fields;
  /** The version agreed in the handshake. */
  protocolVersion: number;
  /** The session that the call names, or the one that it is about to create. */
  sessionId: string;
  session: StoredSession | undefined;
  /** The text blocks of a prompt, joined. */
  text: string;
  /** Fires when the client cancels. */
  signal: AbortSignal;
  say(text: string): void;
  think(text: string): void;
  /** Sends a `session/update`. */
  update(update: Fields): void;
  notify(method: string, params?: unknown): void;
  /** Resolves with the client's whole response, be it a result or an error. */
  request(method: string, params?: unknown, options?: { id?: string | number }): Promise<Frame>;
  /** Asks for permission, and resolves with the chosen option's id, or `cancelled`. */
  permission(toolCall: Fields, options?: readonly Fields[]): Promise<string>;
  /** Answers now, so that the handler can go on afterwards. Only the first answer is sent. */
  respond(answer: Pick<Frame, "result" | "error">): void;
  /** Does what the agent does when it has no handler, and returns that result. */
  byDefault(): unknown;
}

/** Returns the result, or nothing for the default one. To fail, throw an object with a `code` and a `message`. */
export type CallHandler = (call: Call) => unknown;

export interface AgentDefinition<Behaviour = CallHandler> {
  /** The newest version that it speaks. Default: 1. */
  protocolVersion?: 1 | 2;
  info?: { name: string; version: string };
  /** What it advertises. Default: nothing optional. */
  capabilities?:
    | "all"
    | readonly (
        | "fork"
        | "loadSession"
        | "resume"
        | "list"
        | "close"
        | "delete"
        | "promptImage"
        | "promptAudio"
        | "embeddedContext"
        | "mcpHttp"
        | "mcpSse"
      )[];
  authMethods?: readonly Fields[];
  /** Each is offered as a config option, and its first value is current. */
  models?: readonly string[];
  modes?: readonly string[];
  efforts?: readonly string[];
  /** A folder for its sessions, so that they outlive the process. */
  stateDir?: string;
  /** By method. */
  on?: Readonly<Record<string, Behaviour>>;
}
