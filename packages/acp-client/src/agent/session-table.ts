import { type Fields, fieldsOf, textOf } from "@rollcall/helpers";
import type { LiveSession } from "../session/live-session.js";

const mostEarlyUpdates = 100_000;

/** Finds the session that a frame is for, and holds updates that come before their session's id is known. */
export class SessionTable {
  readonly #byId = new Map<string, LiveSession>();
  readonly #unnamed = new Set<LiveSession>();
  readonly #closedIds = new Set<string>();
  #early: Fields[] = [];

  get all(): LiveSession[] {
    return [...this.#byId.values(), ...this.#unnamed];
  }

  get(id: unknown): LiveSession | undefined {
    return this.#byId.get(id as string);
  }

  get awaitsAnId(): boolean {
    return this.#unnamed.size > 0;
  }

  expect(session: LiveSession): void {
    this.#unnamed.add(session);
  }

  add(session: LiveSession): void {
    this.#byId.set(session.id, session);
    this.#closedIds.delete(session.id);
    if (this.#unnamed.delete(session)) this.#releaseEarly();
  }

  remove(session: LiveSession): void {
    if (this.#unnamed.delete(session)) this.#releaseEarly();
    if (this.#byId.get(session.id) !== session) return;
    this.#byId.delete(session.id);
    this.#closedIds.add(session.id);
  }

  /** Returns false when too many updates wait for an id. */
  deliver(params: Fields): boolean {
    const session = this.get(params.sessionId);
    const parent = session ? undefined : this.#parentOf(params.sessionId);
    if (session) session.feed.read(fieldsOf(params.update));
    else if (parent) parent.feed.read(fieldsOf(params.update), params.sessionId);
    else if (this.awaitsAnId) return this.#early.push(params) <= mostEarlyUpdates;
    // It may be from a subagent that was not announced, whose text is no part of the answer.
    else this.ownerOf(params)?.feed.readOther("session/update", params);
    return true;
  }

  /**
   * A frame can name a session that we were not told of, or none. It then goes to the only session that it can be for,
   * since one session's policy must never answer for another.
   */
  ownerOf(params: Fields): LiveSession | undefined {
    const id = textOf(params.sessionId);
    const named = this.get(id) ?? this.#parentOf(id);
    if (named || (id !== undefined && this.#closedIds.has(id))) return named;
    const { all } = this;
    const candidates = [
      all.filter((session) => session.feed.tools.has(params.toolCallId)),
      id === undefined ? all.filter((session) => session.feed.turn) : [...this.#unnamed],
      all,
    ];
    return candidates.find((sessions) => sessions.length === 1)?.[0];
  }

  #parentOf(sessionId: unknown): LiveSession | undefined {
    return this.all.find((session) => session.feed.subagents.get(sessionId));
  }

  #releaseEarly(): void {
    const early = this.#early;
    this.#early = [];
    for (const params of early) this.deliver(params);
  }
}
