import { type Fields, fieldsOf, numberOf, textOf } from "@rollcall/helpers";
import type { Subagent, ToolCall } from "../types/events.js";
import {
  type CallState,
  emptyState,
  isFinal,
  patched,
  type TerminalView,
  withRequest,
} from "./call-state.js";
import { type CallContext, describeCall } from "./describe-call.js";
import { OutputTail } from "./output-tail.js";

export interface TrackedCall {
  state: CallState;
  call: ToolCall;
}

// Finished calls and terminals are kept for late updates, but not for ever.
const mostRemembered = 128;

function keyOf(patch: Fields, owner: CallOwner | undefined): string | undefined {
  const id = textOf(patch.toolCallId);
  return id !== undefined && owner?.hasOwnSession ? `${owner.subagent.id}/${id}` : id;
}

function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.set(key, value);
  if (map.size > mostRemembered) map.delete(map.keys().next().value ?? key);
}

/** Whose call an update is about. A subagent with a session of its own also has ids of its own. */
export interface CallOwner {
  subagent: Subagent;
  hasOwnSession: boolean;
}

/** One session's tool calls, each merged over its updates. */
export class ToolCalls {
  readonly #context: CallContext;
  readonly #open = new Map<string, TrackedCall>();
  readonly #finished = new Map<string, TrackedCall>();
  readonly #terminals = new Map<string, TerminalView>();
  readonly #refused = new Set<string>();
  /** By the agent's id for a call, our id for the latest call of this turn that had it. */
  readonly #latestIds = new Map<string, string>();
  /** By the agent's id for a call, the key of the latest subagent's call that had it. */
  readonly #subagentKeys = new Map<string, string>();
  readonly #keptIds = new Set<string>();
  #repeatedIds = 0;
  #unnamedCalls = 0;

  constructor(context: CallContext) {
    this.#context = context;
  }

  has(id: unknown): boolean {
    return this.#open.has(id as string);
  }

  /** The status of the open call that a permission request is about. */
  statusOf(subject: Fields): string | undefined {
    const key = keyOf(subject, undefined) ?? "";
    return this.#open.get(this.#latestIds.get(key) ?? key)?.call.status;
  }

  open(): ToolCall[] {
    return Array.from(this.#open.values(), ({ call }) => call);
  }

  /** An id for an action that the agent did not name. */
  mintId(): string {
    return `rollcall-${++this.#unnamedCalls}`;
  }

  /** Gives the calls that this update changes. An announcement can end a refused call that had the same id. */
  update(patch: Fields, isAnnouncement: boolean, owner?: CallOwner): ToolCall[] {
    const key = keyOf(patch, owner);
    if (key === undefined) return [];
    const latestId = this.#latestIds.get(key) ?? key;
    const refused = isAnnouncement && this.#refused.has(latestId) ? this.#open.get(latestId) : undefined;
    const isAnother =
      refused &&
      patch.rawInput !== undefined &&
      JSON.stringify(patch.rawInput) !== JSON.stringify(refused.state.rawInput);
    const ended = isAnother ? [this.#end(refused, "failed")] : [];

    const startsAgain = isAnnouncement || patch.status === "pending";
    const before = this.#open.get(latestId) ?? (startsAgain ? undefined : this.#finished.get(latestId));
    const state = patched(before?.state ?? this.#newState(key), patch);
    state.subagent ??= owner?.subagent;
    if (owner?.hasOwnSession) remember(this.#subagentKeys, String(patch.toolCallId), key);
    this.#readShownTerminal(state, fieldsOf(patch._meta));
    return [...ended, this.keep(this.#described(state, before?.call))];
  }

  /** Describes a call again, after its terminal has changed. */
  refresh(id: string): ToolCall | undefined {
    const before = this.#open.get(id) ?? this.#finished.get(id);
    return before && this.keep(this.#described(before.state, before.call));
  }

  /** The call as a permission request describes it. It is not open until it is kept. */
  preview(subject: Fields, owner?: CallOwner): TrackedCall {
    const key = (owner ? undefined : this.#keyInSubagent(subject)) ?? keyOf(subject, owner) ?? this.mintId();
    const before = this.#open.get(this.#latestIds.get(key) ?? key);
    const state = withRequest(before?.state ?? this.#newState(key), subject);
    state.subagent ??= owner?.subagent;
    return this.#described(state, before?.call);
  }

  keep(tracked: TrackedCall): ToolCall {
    const { id, status } = tracked.call;
    this.#keptIds.add(id);
    this.#finished.delete(id);
    if (isFinal(status)) {
      this.#open.delete(id);
      this.#refused.delete(id);
      remember(this.#finished, id, tracked);
    } else this.#open.set(id, tracked);
    return tracked.call;
  }

  markRefused(id: string): void {
    if (this.has(id)) this.#refused.add(id);
  }

  /** Ends the calls that the agent left open. One that we refused has failed. */
  settle(status: "failed" | "cancelled"): ToolCall[] {
    const ended = [...this.#open.values()].map((tracked) =>
      this.#end(tracked, this.#refused.has(tracked.state.id) ? "failed" : status),
    );
    this.#latestIds.clear();
    this.#keptIds.clear();
    this.#repeatedIds = 0;
    return ended;
  }

  terminal(id: string, fresh?: TerminalView): TerminalView {
    const view = fresh ?? this.#terminals.get(id) ?? this.#ownTerminal(id) ?? { output: new OutputTail() };
    remember(this.#terminals, id, view);
    return view;
  }

  /** Some models give every call the same id. Each later one in a turn gets a suffix, as in `call_0#2`. */
  #newState(key: string): CallState {
    const latestId = this.#latestIds.get(key);
    // A permission request that was no call, such as a question, has not used up its id.
    const isTaken = latestId !== undefined && this.#keptIds.has(latestId);
    const id = isTaken ? `${key}#${++this.#repeatedIds + 1}` : (latestId ?? key);
    this.#latestIds.set(key, id);
    return emptyState(id);
  }

  /** An agent may report a subagent's call in the subagent's session, and ask about it in the parent's. */
  #keyInSubagent(subject: Fields): string | undefined {
    const key = this.#subagentKeys.get(String(subject.toolCallId));
    const isOpen = key !== undefined && this.#open.has(this.#latestIds.get(key) ?? key);
    return isOpen && this.statusOf(subject) === undefined ? key : undefined;
  }

  #end({ state, call: previous }: TrackedCall, status: string): ToolCall {
    const { call } = this.#described(state, previous);
    return this.keep({ state: { ...state, status }, call: { ...call, status } });
  }

  #ownTerminal(id: string): TerminalView | undefined {
    for (const { state } of this.#open.values()) if (state.terminalId === id) return state.terminal;
    return undefined;
  }

  /** Several adapters stream a command's output under `_meta`, for a terminal that we never created. */
  #readShownTerminal(state: CallState, meta: Fields): void {
    const output = fieldsOf(meta.terminal_output_delta ?? meta.terminal_output);
    const exit = fieldsOf(meta.terminal_exit);
    state.terminalId ??= textOf(output.terminal_id ?? exit.terminal_id);
    if (state.terminalId === undefined) return;
    state.terminal = this.terminal(state.terminalId);
    state.terminal.callId = state.id;
    state.terminal.output.append(textOf(output.data) ?? "");
    state.terminal.exitCode ??= numberOf(exit.exit_code);
  }

  #described(state: CallState, previous: ToolCall | undefined): TrackedCall {
    const call = describeCall(state, this.#context, previous);
    return { state, call: state.subagent ? { ...call, subagent: state.subagent } : call };
  }
}
