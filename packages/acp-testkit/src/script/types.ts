import type { AgentDefinition, Fields, Frame } from "../server/types.js";

/** A tool call, from its start to its end. `as` names `{ status, output }`. */
export interface ToolStep {
  tool: string;
  /** One of the session's MCP servers over HTTP, whose tool is then really called. */
  server?: string;
  input?: Fields;
  kind?: string;
  /** Asks for permission first, and fails if it is refused. */
  ask?: boolean;
  /** Without a `server`: what the call gives, and whether it fails. */
  output?: string;
  fails?: boolean;
  as?: string;
}

/** How a tool call ended, for later steps. */
export interface ToolOutcome {
  status: "completed" | "failed";
  output: string;
}

/** `inputTokens` and `outputTokens` are those of one model request. `cost` is what it cost, in US dollars. */
export interface UsageStep {
  usage: { inputTokens?: number; outputTokens?: number; cost?: number };
}

/** One thing for the agent to do. Any string in it may hold `{{placeholders}}`. */
export type Step =
  | { say: string }
  | { think: string }
  | { update: Fields }
  | { notify: string; params?: unknown }
  /** `as` names the client's response for later steps. With `wait: false` the script goes on at once. */
  | { request: string; params?: unknown; id?: string | number; as?: string; wait?: boolean }
  /** A tool call to ask about. `as` names the chosen option's id, or `cancelled`. */
  | { permission: Fields; options?: readonly Fields[]; as?: string; wait?: boolean }
  | ToolStep
  /** `as` names the answer, which is empty if the question was declined. Without `choices`, any text is an answer. */
  | { question: string; choices?: readonly string[]; as?: string }
  | UsageStep
  | { result: unknown }
  | { error: NonNullable<Frame["error"]> }
  /** Any JSON on a line of its own, as it is. */
  | { frame: unknown }
  /** Text on stdout, with no newline added. */
  | { raw: string; times?: number; bytewise?: boolean }
  | { stderr: string; times?: number }
  /** That many message chunks, as fast as the client reads. Each is `text`, `times` over. */
  | { flood: number; text?: string; times?: number }
  | { sleep: number }
  /** Waits for the client's next message with this method. */
  | { waitFor: string }
  /** Never answers, even after a cancel. */
  | { hang: true }
  | { exit: number }
  /** Sends itself this signal. */
  | { kill: NodeJS.Signals }
  | { close: "stdin" | "stdout" }
  /** Starts a child that only SIGKILL ends. It may have its own process group, or hold the agent's pipes. */
  | { spawn: { detached?: boolean; holdsPipes?: boolean } }
  | { writeFile: string; text?: string }
  | { repeat: number | "forever"; steps: readonly Step[] }
  /** The output of these steps leaves in a single write. */
  | { together: readonly Step[] }
  /** Without `equals`, tests whether the value is set and not false. */
  | { if: string; equals?: unknown; steps?: readonly Step[]; else?: readonly Step[] };

/** The same steps for every call, or a list for successive calls, of which the last repeats. */
export type Behaviour = readonly Step[] | readonly (readonly Step[])[];

export interface AgentScript extends Omit<AgentDefinition<Behaviour>, "stateDir"> {
  /** Short for `on["session/prompt"]`. Default: says the prompt back. */
  prompt?: Behaviour;
  /** Runs before anything is read. */
  start?: readonly Step[];
  /** What fails to stop it: a cancel, the end of stdin, SIGTERM. */
  ignore?: readonly ("cancel" | "eof" | "term")[];
}
