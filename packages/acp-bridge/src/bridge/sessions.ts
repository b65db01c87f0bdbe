import { resolve } from "node:path";
import type { ConnectOptions } from "@rollcall/acp-client";
import { Settings, SetupChecks } from "@rollcall/acp-client/internal";
import type { RelayedTurn } from "@rollcall/acp-client/relay";
import { readOpenedSession } from "@rollcall/acp-client/wire/internal";
import { fieldsOf, textOf } from "@rollcall/helpers";

const openingMethods = new Set(["session/new", "session/load", "session/resume", "session/fork"]);
const closingMethods = new Set(["session/close", "session/delete"]);

export function opensSession(method: string): boolean {
  return openingMethods.has(method);
}

/** The sessions that the editor has open, and the turns that run in them. */
export class Sessions {
  readonly #open = new Map<unknown, SessionSetup>();
  readonly #turns = new Map<unknown, readonly RelayedTurn[]>();
  readonly #cancelled = new WeakSet<RelayedTurn>();

  get open(): unknown[] {
    return [...this.#open.keys()];
  }

  /** Takes each request of the editor that succeeded. One that opened a session comes with its `setup`. */
  record(method: string, params: unknown, result: unknown, setup?: SessionSetup): void {
    const id = fieldsOf(result).sessionId ?? fieldsOf(params).sessionId;
    if (setup) this.#open.set(id, setup);
    setup?.settings.open(readOpenedSession(result));
    this.#open.get(id)?.record(method, params);
    if (closingMethods.has(method)) this.#open.delete(id);
  }

  setupOf(sessionId: unknown): SessionSetup | undefined {
    return this.#open.get(sessionId);
  }

  /** The oldest first. */
  turnsOf(sessionId: unknown): readonly RelayedTurn[] {
    return this.#turns.get(sessionId) ?? [];
  }

  cancel(sessionId: unknown): void {
    for (const turn of this.turnsOf(sessionId)) {
      this.#cancelled.add(turn);
      turn.cancelled();
    }
  }

  /** Gives the turn's response. After a cancel ACP requires `cancelled`, whatever the engine answers. */
  async follow(sessionId: unknown, turn: RelayedTurn): Promise<unknown> {
    const turns = [...this.turnsOf(sessionId), turn];
    this.#turns.set(sessionId, turns);
    // An engine may fold two prompts into one answer.
    if (turns.length > 1) for (const each of turns) each.allowEmpty();
    try {
      const response = await turn.response;
      return this.#cancelled.has(turn) ? { ...fieldsOf(response), stopReason: "cancelled" } : response;
    } catch (error) {
      if (this.#cancelled.has(turn)) return { stopReason: "cancelled" };
      throw error;
    } finally {
      const left = this.turnsOf(sessionId).filter((each) => each !== turn);
      if (left.length > 0) this.#turns.set(sessionId, left);
      else this.#turns.delete(sessionId);
    }
  }

  /** A vendor's frame can name a subagent's session, or none. It is then for the only session that it can be for. */
  ownerOf(params: unknown): unknown {
    const { sessionId } = fieldsOf(params);
    if (this.#open.has(sessionId) || this.#turns.has(sessionId)) return sessionId;
    return [[...this.#turns.keys()], this.open].find((ids) => ids.length === 1)?.[0];
  }
}

/** What one of the editor's sessions is set to, for the profile's checks of its workspace and its model. */
export class SessionSetup {
  readonly checks: SetupChecks;
  readonly settings: Settings = new Settings();

  /** `params` are those of the request that opens the session. */
  constructor({ dialect = {}, cwd = "." }: ConnectOptions, params: unknown) {
    this.checks = new SetupChecks(dialect, resolve(cwd, textOf(fieldsOf(params).cwd) ?? "."));
  }

  /** Takes each further request of the editor that succeeded. */
  record(method: string, params: unknown): void {
    const { modelId, configId, value } = fieldsOf(params);
    const setsModel =
      method === "session/set_config_option" && configId === this.settings.optionFor("model")?.id;
    if (!setsModel && method !== "session/set_model") return;
    this.settings.record("model", textOf(modelId ?? value));
    this.checks.modelChosen = true;
  }
}
