import { type Fields, fieldsOf, numberOf, textOf } from "@rollcall/acp-transport/internal";
import type { ToolCall } from "../types/events.js";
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

function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.set(key, value);
  if (map.size > mostRemembered) map.delete(map.keys().next().value ?? key);
}

/** One session's tool calls, each merged over its updates. */
export class ToolCalls {
  readonly #context: CallContext;
  readonly #open = new Map<string, TrackedCall>();
  readonly #finished = new Map<string, TrackedCall>();
  readonly #terminals = new Map<string, TerminalView>();
  readonly #refused = new Set<string>();
  #unnamedCalls = 0;

  constructor(context: CallContext) {
    this.#context = context;
  }

  has(id: unknown): boolean {
    return this.#open.has(id as string);
  }

  statusOf(id: unknown): string | undefined {
    return this.#open.get(id as string)?.call.status;
  }

  open(): ToolCall[] {
    return Array.from(this.#open.values(), ({ call }) => call);
  }

  /** An id for an action that the agent did not name. */
  mintId(): string {
    return `rollcall-${++this.#unnamedCalls}`;
  }

  /** Announces a call. An id that has been used before starts afresh. */
  start(patch: Fields): ToolCall | undefined {
    this.#finished.delete(patch.toolCallId as string);
    return this.patch(patch);
  }

  patch(patch: Fields): ToolCall | undefined {
    const id = textOf(patch.toolCallId);
    if (id === undefined) return undefined;
    const before = this.#open.get(id) ?? this.#finished.get(id);
    const state = patched(before?.state ?? emptyState(id), patch);
    this.#readShownTerminal(state, fieldsOf(patch._meta));
    return this.keep(this.#described(state, before?.call));
  }

  /** The call as a permission request describes it. Nothing changes until it is kept. */
  preview(subject: Fields): TrackedCall {
    const id = textOf(subject.toolCallId) ?? this.mintId();
    const before = this.#open.get(id);
    return this.#described(withRequest(before?.state ?? emptyState(id), subject), before?.call);
  }

  keep(tracked: TrackedCall): ToolCall {
    const { id, status } = tracked.call;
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
    return [...this.#open.values()].map(({ state, call: previous }) => {
      const final = this.#refused.has(state.id) ? "failed" : status;
      const { call } = this.#described(state, previous);
      return this.keep({ state: { ...state, status: final }, call: { ...call, status: final } });
    });
  }

  terminal(id: string, fresh?: TerminalView): TerminalView {
    const view = fresh ?? this.#terminals.get(id) ?? this.#ownTerminal(id) ?? { output: new OutputTail() };
    remember(this.#terminals, id, view);
    return view;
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
    return { state, call: describeCall(state, this.#context, previous) };
  }
}
