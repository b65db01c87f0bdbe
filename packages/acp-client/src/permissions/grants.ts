import { isFinal } from "../tools/call-state.js";
import type { ToolCall } from "../types/events.js";
import { absolutePath, realPath } from "./paths.js";
import { assignmentsOf, isFreeVariable } from "./shell/variables.js";
import { normalizeLine, splitLeadingCd } from "./shell/words.js";

/** A write or a command that the agent asks a bridge to carry out. */
export type BridgeAction = Pick<ToolCall, "kind" | "title" | "command" | "cwd" | "env" | "paths" | "diffs">;

/** What was decided when the agent asked about a call. */
export interface Grant {
  callId: string;
  allowed: boolean;
  by: string;
}

/** What a bridge would do for this call. Two calls with a key in common do the same thing. */
export function actionKeys(call: BridgeAction & Pick<ToolCall, "mcp">, workspace: string): string[] {
  if (call.mcp) return [];
  if (call.command === undefined) {
    const writes =
      call.kind === "edit" || call.kind === "move" ? call.paths : call.diffs.map(({ path }) => path);
    return writes.map((path) => realPath(path));
  }
  let folder = call.cwd ?? workspace;
  let split = splitLeadingCd(call.command);
  for (; split.dir !== undefined; split = splitLeadingCd(split.rest))
    folder = absolutePath(split.dir, folder);
  const significant = assignmentsOf(call.env)
    .filter((variable) => !isFreeVariable(variable))
    .sort();
  return [JSON.stringify([realPath(folder), normalizeLine(split.rest), significant])];
}

interface Slot<Entry> {
  entry: Entry;
  keys: readonly string[];
  removed: boolean;
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** Entries that belong to calls, and are found by what those calls do, however many are open. */
class ByAction<Entry> {
  readonly #byKey = new Map<string, Slot<Entry>[]>();
  readonly #byCall = new Map<string, Slot<Entry>[]>();

  add(callId: string, keys: readonly string[], entry: Entry): void {
    const slot = { entry, keys, removed: false };
    append(this.#byCall, callId, slot);
    for (const key of keys) append(this.#byKey, key, slot);
  }

  latest(key: string): Entry | undefined {
    return this.#byKey.get(key)?.at(-1)?.entry;
  }

  /** A removed slot leaves its list only once it is the last, so that no list is searched. */
  remove(callId: string): void {
    for (const slot of this.#byCall.get(callId) ?? []) {
      slot.removed = true;
      for (const key of slot.keys) {
        const slots = this.#byKey.get(key) ?? [];
        while (slots.at(-1)?.removed) slots.pop();
        if (slots.length === 0) this.#byKey.delete(key);
      }
    }
    this.#byCall.delete(callId);
  }
}

/** Connects what a bridge is asked to do with the open call that it is for, and with what was decided about that. */
export class Grants {
  readonly #workspace: string;
  /** Calls change often and bridges are used seldom, so they are indexed only when one is looked for. */
  readonly #changed = new Map<string, ToolCall>();
  #open = new ByAction<string>();
  #decided = new ByAction<Grant>();

  constructor(workspace: string) {
    this.#workspace = workspace;
  }

  follow(call: ToolCall): void {
    this.#open.remove(call.id);
    if (!isFinal(call.status)) return void this.#changed.set(call.id, call);
    this.#changed.delete(call.id);
    this.#decided.remove(call.id);
  }

  /** A grant covers the action as it was when it was decided, and lasts while its call is open. */
  add(call: ToolCall, decision: Omit<Grant, "callId">): void {
    this.#decided.add(call.id, actionKeys(call, this.#workspace), { callId: call.id, ...decision });
  }

  /** A grant for a command serves once. */
  take(action: BridgeAction): Grant | undefined {
    const [key = ""] = actionKeys(action, this.#workspace);
    const grant = this.#decided.latest(key);
    if (grant?.allowed && action.command !== undefined) this.#decided.remove(grant.callId);
    return grant;
  }

  /** The id of the open call that announced this action. */
  announcedAs(action: BridgeAction): string | undefined {
    for (const call of this.#changed.values())
      this.#open.add(call.id, actionKeys(call, this.#workspace), call.id);
    this.#changed.clear();
    return this.#open.latest(actionKeys(action, this.#workspace)[0] ?? "");
  }

  clear(): void {
    this.#changed.clear();
    this.#open = new ByAction();
    this.#decided = new ByAction();
  }
}
