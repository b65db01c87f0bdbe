import { resolve } from "node:path";
import type { RollcallError } from "@rollcall/acp-transport";
import { realPath } from "../permissions/paths.js";
import { openSession } from "../session/open-session.js";
import type { Agent, AgentInfo, AuthMethod } from "../types/agent.js";
import type { Capabilities, CapabilityName } from "../types/capabilities.js";
import type { Session, SessionOptions, SessionSummary } from "../types/session.js";
import { readSessionPage } from "../wire/session-results.js";
import type { AgentContext } from "./context.js";
import type { SessionTable } from "./session-table.js";

export class ConnectedAgent implements Agent {
  readonly info: AgentInfo;
  readonly protocolVersion: number;
  readonly advertised: Capabilities;
  readonly capabilities: Capabilities;
  readonly features: Readonly<Record<string, boolean>>;
  readonly authMethods: readonly AuthMethod[];
  readonly raw: unknown;
  readonly pid: number | undefined;
  readonly closed: Promise<RollcallError>;
  readonly #context: AgentContext;
  readonly #sessions: SessionTable;
  #closing: Promise<void> | undefined;

  constructor(context: AgentContext, sessions: SessionTable, raw: unknown) {
    const { handshake, link } = context;
    this.info = handshake.info;
    this.protocolVersion = context.protocol.version;
    this.advertised = handshake.advertised;
    this.capabilities = context.capabilities;
    this.features = { steering: context.steering !== undefined };
    this.authMethods = handshake.authMethods;
    this.raw = raw;
    this.pid = link.peer.pid;
    this.closed = link.peer.closed;
    this.#context = context;
    this.#sessions = sessions;
    link.onEnd(() => void this.#endTerminals());
  }

  newSession(options: SessionOptions = {}): Promise<Session> {
    return openSession(this.#context, this.#sessions, { how: "new", options });
  }

  async loadSession(id: string, options: SessionOptions = {}): Promise<Session> {
    this.#require("loadSession", "loading a session");
    return openSession(this.#context, this.#sessions, { how: "load", id, options });
  }

  async resumeSession(id: string, options: SessionOptions = {}): Promise<Session> {
    this.#require("resume", "resuming a session");
    return openSession(this.#context, this.#sessions, { how: "resume", id, options });
  }

  async forkSession(id: string, options: SessionOptions = {}): Promise<Session> {
    this.#require("fork", "forking a session");
    const cwd = options.cwd ?? this.#sessions.get(id)?.cwd;
    return openSession(this.#context, this.#sessions, { how: "fork", id, options: { ...options, cwd } });
  }

  async listSessions({ cwd }: { cwd?: string } = {}): Promise<SessionSummary[]> {
    this.#require("list", "listing sessions");
    const folder = cwd && resolve(this.#context.cwd, cwd);
    // Some agents store a session under the folder as it was given, and some with its links resolved.
    const spellings = new Set([folder, folder && this.#context.sharesDisk ? realPath(folder) : folder]);
    const found: SessionSummary[][] = [];
    for (const spelling of spellings) found.push(await this.#listAllPages(spelling));
    return [...new Map(found.flat().map((session) => [session.id, session])).values()];
  }

  async #listAllPages(cwd: string | undefined): Promise<SessionSummary[]> {
    const { link, withLogin } = this.#context;
    const pages: SessionSummary[][] = [];
    const cursors = new Set<string | undefined>();
    for (let cursor: string | undefined; !cursors.has(cursor); ) {
      cursors.add(cursor);
      const params = { cwd, cursor };
      const page = readSessionPage(await withLogin(() => link.call("session/list", params)));
      pages.push(page.sessions);
      cursor = page.nextCursor || undefined;
    }
    return pages.flat();
  }

  async deleteSession(id: string): Promise<void> {
    this.#require("delete", "deleting a session");
    await this.#sessions.get(id)?.close();
    await this.#context.withLogin(() => this.#context.link.call("session/delete", { sessionId: id }));
  }

  async authenticate(methodId: string, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    const { link, protocol } = this.#context;
    const chosen = this.authMethods.find((method) => method.id === methodId);
    if (!chosen) {
      const offered = this.authMethods.map((method) => method.id).join(", ") || "none";
      throw link.refusal("invalid-option", `has no login method "${methodId}". It offers: ${offered}.`);
    }
    if (chosen.terminalOnly) {
      throw link.refusal(
        "unsupported",
        `takes the login "${methodId}" only at a terminal. Run: ${chosen.command}`,
      );
    }
    await link.call(protocol.loginMethod, { methodId }, 0, signal);
  }

  async logout(): Promise<void> {
    const { link, protocol, handshake } = this.#context;
    if (!handshake.takesLogout) throw link.refusal("unsupported", "does not support logging out.");
    await link.call(protocol.logoutMethod, {});
  }

  request(method: string, params?: unknown, options?: { signal?: AbortSignal }): Promise<unknown> {
    return this.#context.link.call(method, params, undefined, options?.signal);
  }

  notify(method: string, params?: unknown): void {
    this.#context.link.peer.notify(method, params);
  }

  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async kill(): Promise<void> {
    await Promise.all([this.#context.link.peer.kill(), this.#endTerminals()]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The sessions stay in the table, so that what the agent writes on its way out still reaches them. */
  async #shutDown(): Promise<void> {
    const { link } = this.#context;
    link.flow.keepReading();
    await Promise.allSettled(this.#sessions.all.map((session) => session.end()));
    await link.peer.shutdown();
    await this.#endTerminals();
  }

  async #endTerminals(): Promise<void> {
    await Promise.all(this.#sessions.all.map((session) => session.terminals.close()));
  }

  #require(capability: CapabilityName, action: string): void {
    if (!this.capabilities[capability])
      throw this.#context.link.refusal("unsupported", `does not support ${action}.`);
  }
}
