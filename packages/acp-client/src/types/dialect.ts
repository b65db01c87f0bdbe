import type { CapabilityName, UnadvertisedCapability } from "./capabilities.js";
import type { AgentEvent, Notice, Subagent, ToolCall, TurnUsage } from "./events.js";
import type { Approve } from "./permissions.js";
import type { QuestionRequest } from "./questions.js";
import type { Choice, Session, SessionOptions } from "./session.js";
import type { PromptOptions, TurnResult } from "./turn.js";

/** A tool call's wire fields, merged over its updates. */
export interface ToolCallWire {
  rawInput?: unknown;
  rawOutput?: unknown;
  /** The `_meta` of every update, merged at the top level. */
  meta: Readonly<Record<string, unknown>>;
  /** The text blocks of its latest content. A permission request's own text does not replace them. */
  texts: readonly string[];
  /** The call as it was read before this update. */
  previous?: ToolCall;
  /** Splits a name of the form SERVER, `separator`, TOOL, with the help of the session's MCP servers. */
  splitMcpName?(this: void, name: string, separator: string): ToolCall["mcp"];
}

/** A permission request, before it is judged. */
export interface PermissionWire {
  call: ToolCall;
  options: readonly { id: string; label: string; kind: string }[];
  /** The text blocks of the request itself. */
  texts: readonly string[];
  /** The session's other calls that have not ended. */
  openCalls: readonly ToolCall[];
}

/** A question that came as a permission request. */
export interface DisguisedQuestion {
  question: QuestionRequest;
  /** The option that is sent for no answer. */
  decline?: string;
  /**
   * Gives the option to send, further `fields` of the response, and the `mode` that the agent is then in.
   * Without it there is one question, whose option ids are the request's own.
   */
  respond?(answers: Readonly<Record<string, readonly string[]>>): {
    optionId: string;
    fields?: Record<string, unknown>;
    mode?: string;
  };
}

/** Either the call that the request is really about, or the question that it really is. */
export type PermissionReading = { call: ToolCall } | DisguisedQuestion;

/** A form that asks for permission: the call that it is about, and the form's values for a yes and for a no. */
export interface PermissionForm {
  call: ToolCall;
  allow: Record<string, string | boolean>;
  deny: Record<string, string | boolean>;
}

/** What a turn showed beside its result. */
export interface TurnClues {
  /** The texts of its error notices. */
  errors: readonly string[];
  /** Its last output. */
  endedOn?: "text" | "thought" | "tool";
  /** Its last chunk of message text. A program that reports its own failure as text sends it in one chunk. */
  lastChunk?: string;
  /** Its latest `notice`, `usage` and `other` events, oldest first. */
  reports?: readonly AgentEvent[];
}

/** A failure that the agent reported as a normal end. What is left out is read from the message. */
export interface HiddenFailure {
  message: string;
  auth?: boolean;
  retryable?: boolean;
  /** The provider's HTTP status. */
  status?: number;
  retryAfterMs?: number;
}

/** What a vendor method can do to the session that it names, or else to the one in a turn. */
export interface VendorContext {
  /** The running turn's id, as `promptMeta` got it. */
  turnId?: string;
  /** Resolves with the checked answers by question id, or with nothing when declined. */
  ask(request: QuestionRequest): Promise<Readonly<Record<string, readonly string[]>> | undefined>;
  emit(event: AgentEvent): void;
  reportMode(mode: string): void;
  /** Ends the turn after a short grace, unless the agent's own response comes first. */
  endTurn(stopReason: string): void;
  /** Counts one model request into the running turn. */
  reportTokens?(usage: TurnUsage): void;
}

export interface SettingChange {
  setting: "model" | "mode" | "effort";
  value: string;
  session: Session;
}

/** What a session is set to when a prompt is about to be sent. */
export interface PromptSettings {
  cwd: string;
  model?: string;
  /** The ids of the models on offer. */
  models: readonly string[];
  /** Whether the caller chose the model, and not the engine. */
  modelChosen: boolean;
  mode?: string;
  /** Missing where an editor answers the engine's requests. */
  approve?: Approve;
}

/** How a message gets into a running turn. */
export type SteeringRoute =
  /** We send this request, with the session's id added to its params. */
  | { by: "request"; method: string; params(text: string): object; wasInjected(result: unknown): boolean }
  /** The agent sends this request between steps, and we answer with the messages so far. */
  | { by: "poll"; method: string; answer(texts: string[]): unknown }
  /** A second prompt joins the running one. */
  | { by: "prompt" };

/** How one engine departs from plain ACP. Every field is optional. */
export interface Dialect {
  /** Announced as the client capabilities' `_meta`. */
  clientMeta?: Readonly<Record<string, unknown>>;
  unadvertised?: readonly UnadvertisedCapability[];
  /** What it advertises and then leaves out in silence. A call that needs one is refused. */
  broken?: readonly CapabilityName[];
  /** Methods that need no person, best first. One is tried when the agent asks for a login. */
  authMethods?: readonly string[];
  loginCommand?: string;
  /** What it writes to stderr when it fails because another copy starts at the same time. It is then started again. */
  startCollision?: RegExp;
  /** Where its process starts, in place of the workspace. Its sessions still open in the workspace. */
  startFolder?: string;
  /** A sentence on how the engine takes a key, for the hint of a failed login. */
  keyHint?: string;
  /** The whole hint for a failed login with this message, where logging in would not help. */
  explainAuthFailure?(message: string): string | undefined;
  /** Whether a withheld variable could be the cause of a failure. Default: any could, but only of a failed login. */
  mayNeedVariable?(this: void, name: string): boolean;
  /** Runs before a session opens in this folder. Resolves with warnings, or rejects to refuse the session. */
  checkWorkspace?(this: void, cwd: string, approve?: Approve): Promise<readonly string[]>;
  /** Runs before each prompt. Gives warnings, each shown once in a session, or throws to refuse the prompt. */
  checkSettings?(settings: PromptSettings): readonly string[];
  /** Where the cause of an empty turn can be found. */
  logHint?: string;
  /** It edits files without asking, so the policy holds only while the file bridge is on. */
  editsUnasked?: boolean;
  /** It reads files without asking, so a deny rule cannot stop that. */
  readsUnasked?: boolean;
  /** Quiet time to wait for late updates after each turn. Default: 2. */
  settleMs?: number;
  /** Modes that work although the session lists none. */
  modes?: readonly Choice[];
  /** The kinds of MCP server that it leaves out in silence when they do not work, and that we check ourselves. */
  hidesMcpFailures?: readonly ("stdio" | "http" | "sse")[];
  /** Default: `_session/steering` if the agent advertises that, and otherwise a message is queued. */
  steering?: SteeringRoute;
  /** Names the MCP servers that its log or its stderr says did not start. `since` is a `Date.now()`. */
  findFailedServers?(clues: { since: number; stderr: string }): string[] | Promise<string[]>;
  /** Retry a config value as `{ value }` after -32602. */
  wrapsConfigValue?: boolean;
  /** The file bridge answers a missing file with empty text. */
  missingFileIsEmpty?: boolean;
  /** It reads a `file://` link as a plain path, and does not decode `%20`. */
  takesLinksAsPaths?: boolean;
  /** It gives the model only the path of an embedded resource, so the text is sent as text. */
  dropsResourceText?: boolean;
  /** It gives the model a PDF that is embedded in the prompt, wherever the file is. */
  embedsPdf?: boolean;
  /** `sessionMeta` carries the instructions, so the first prompt need not. With `new`, a reopened session ignores them. */
  nativeInstructions?: boolean | "new";
  /** Opening a session would end the turns that run in its others, so it is refused while one does. */
  opensOnlyWhenIdle?: boolean;
  /** The turn's tokens are summed from `_meta.usage` of empty chunks, or are the growth of a running total. */
  usage?: "chunks" | "cumulative";
  /** In a form, a text field named as a question plus this suffix takes that question's free-text answer. */
  otherFieldSuffix?: string;
  /** The keys of a shell tool's input that give its folder. Default: the usual ones, such as `cwd` and `workdir`. */
  commandFolderKeys?: readonly string[];
  /** Variables that it sets for every command of the terminal bridge, which need no rule. */
  commandVariables?: readonly string[];
  /** Every command goes through the terminal bridge, so one whose request does not show its line is judged there. */
  commandsUseBridge?: boolean;
  /** Patterns of the commands that it runs unasked because they only read. They are left out of `unapproved`. */
  readOnlyCommands?: readonly string[];
  /** Its subagents ask as it does, so starting one needs no more than `reads`. Otherwise that counts as `execute`. */
  subagentsAsk?: boolean;
  /** It can ask about a call just before it sends the call's input, so a request waits for the call to start. */
  asksBeforeInput?: boolean;
  /** Whether a path, its links resolved, is a plan. The agent may read and write its plans under any policy. */
  isPlanFile?(path: string): boolean;
  /** Finds the version in the answer to `initialize`, for an agent that sends no `agentInfo`. */
  readVersion?(raw: unknown): string | undefined;
  /** The `_meta` of a request that opens a session. */
  sessionMeta?(options: SessionOptions): Record<string, unknown> | undefined;
  /** The `_meta` of a prompt. */
  promptMeta?(turnId: string, options?: Pick<PromptOptions, "outputSchema">): Record<string, unknown>;
  /** Finds the answer to an `outputSchema`, in the frame that ended the turn or in the turn's calls. */
  readOutput?(raw: unknown, result: TurnResult): unknown;
  /** Makes the engine ask, so that the policy decides. Runs on each open, and before a prompt if `approve` changed. */
  applyApproval?(session: Session, approve: Approve, agent: { version?: string }): Promise<void>;
  /** Whether `applyApproval` lets it stop asking under this policy. A turn that outlives such a policy is cancelled. */
  stopsAskingUnder?(this: void, approve: Approve): boolean;
  /**
   * For an engine that asks by rules in a file, and saves each refusal there as a rule of its own.
   * Runs before each prompt, which it can refuse by throwing, and as soon as a call has failed.
   */
  writeRules?(session: Session): void;
  /** Wraps the choice of a setting. `unlisted` sends a value that the session does not offer. */
  select?(
    selection: SettingChange,
    send: (value: string, options?: { unlisted?: boolean }) => Promise<void>,
  ): Promise<void>;
  /** Corrects what the generic rules read from a tool call. An undefined field stays, and empty text clears. */
  readToolCall?(call: ToolCall, wire: ToolCallWire): Partial<ToolCall> | undefined;
  readPermission?(request: PermissionWire): PermissionReading | undefined;
  /** Recognises an elicitation that asks for permission, which then goes to the policy and not to `onQuestion`. */
  readPermissionForm?(
    params: Readonly<Record<string, unknown>>,
    openCalls: readonly ToolCall[],
  ): PermissionForm | undefined;
  /** Recognises an update that comes on the parent's session and is a subagent's. */
  readSubagent?(
    update: Readonly<Record<string, unknown>>,
    openCalls: () => readonly ToolCall[],
  ): Subagent | undefined;
  /** Recognises a message chunk that is the program speaking, and not the model. */
  readNotice?(text: string): Notice | { mode: string } | undefined;
  /** Recognises a whole update that is the program's own report. */
  readUpdateNotice?(update: Readonly<Record<string, unknown>>): Notice | undefined;
  /** Finds the turn's tokens in the frame that ended it, or corrects those of its `usage`. */
  readUsage?(raw: unknown): TurnUsage | undefined;
  /** Recognises a call, such as one that starts a subagent, whose tokens it leaves out. They are then `partial`. */
  spendsUncounted?(call: ToolCall): boolean;
  /** The provider's id for a turn's model, from the engine's own id and the frame that ended the turn, if there is one yet. */
  readModel?(this: void, id: string | undefined, raw: unknown): string | undefined;
  /**
   * Follows a turn in the agent's own files, for the tokens and the retries that no frame shows. It runs before the
   * prompt is sent, and resolves with a function that reads the rest and stops.
   */
  followTurn?(
    sessionId: string,
    context: Required<Pick<VendorContext, "emit" | "reportTokens">>,
  ): Promise<() => Promise<void>>;
  /** Finds what the error of a failed prompt leaves out. */
  readErrorDetails?(clues: TurnClues): Pick<HiddenFailure, "status" | "retryAfterMs"> | undefined;
  /** Recognises a failure that the agent reported as a normal end. */
  readFailure?(result: TurnResult, clues: TurnClues): HiddenFailure | undefined;
  /** Looks a turn up in the agent's own files, for a failure that no frame shows. `sentAt` is a `Date.now()`. */
  lookUpFailure?(turn: {
    sessionId: string;
    sentAt: number;
    model?: string;
    clues?: Partial<TurnClues>;
  }): Promise<HiddenFailure | undefined>;
  /** Recognises a call whose command can go on after the turn has ended. */
  runsInBackground?(call: ToolCall): boolean;
  /**
   * For an agent that opens a session with no login. `notified` gives a notification's latest params, if one comes.
   * Nothing means that it cannot be told.
   */
  isLoggedOut?(
    this: void,
    session: Session,
    notified: (method: string) => Promise<unknown>,
  ): boolean | Promise<boolean | undefined>;
  requests?: Readonly<Record<string, (params: unknown, context: VendorContext) => unknown>>;
  notifications?: Readonly<Record<string, (params: unknown, context: VendorContext) => void>>;
}
