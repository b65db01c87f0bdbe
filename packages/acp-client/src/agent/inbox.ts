import { setImmediate as nextTick } from "node:timers/promises";
import { type PeerHandlers, type Tap } from "@rollcall/acp-transport";
import { bindHandlers, fieldsOf, lookUp, methodNotFound } from "@rollcall/helpers";
import { askQuestion } from "../questions/ask-question.js";
import type { SessionScope } from "../session/scope.js";
import type { ConnectOptions } from "../types/agent.js";
import type { VendorContext } from "../types/dialect.js";
import type { MethodTable } from "./client-methods.js";
import type { AgentContext } from "./context.js";
import { SessionTable } from "./session-table.js";

/** Routes all that the agent sends: to the caller's handlers, else to the dialect's, else to ours. */
export class Inbox {
  readonly sessions: SessionTable = new SessionTable();
  echoed = false;
  readonly #options: ConnectOptions;
  #context: AgentContext | undefined;
  #methods: MethodTable = {};
  #frames = 0;
  #openRequests = 0;

  constructor(options: ConnectOptions) {
    const { notifications } = options;
    this.#options = { ...options, notifications: notifications && bindHandlers(notifications) };
  }

  /** Nothing counts before the handshake, or a program that chatters and never answers would have for ever. */
  get activity(): number | undefined {
    if (!this.#context) return 0;
    return this.#openRequests > 0 ? undefined : this.#frames;
  }

  /** A read enters a lone listener's async context once, and not for each event. The rest stays in that of `connect`. */
  get handlers(): PeerHandlers & { tap?: Tap } {
    const { tap, onNoise } = this.#options;
    const onRequest: PeerHandlers["onRequest"] = (method, params, { signal }) =>
      this.#request(method, params, signal);
    return {
      ...bindHandlers({ tap, onNoise, onRequest }),
      onNotification: (method, params) => this.#notification(method, params),
      aroundRead: (read) => {
        const [session, another] = this.sessions.all;
        const context = another ? undefined : session?.listenerContext;
        return context ? context.run(read) : read();
      },
    };
  }

  /** Until the handshake is done, none of our own methods exists. */
  open(context: AgentContext, methods: MethodTable): void {
    this.#context = context;
    this.#methods = methods;
  }

  #notification(method: string, params: unknown): void {
    this.#frames++;
    if (method === "session/update") {
      if (!this.sessions.deliver(fieldsOf(params))) this.#overflow();
      lookUp(this.#options.notifications, method)?.(params);
      return;
    }
    const handler = lookUp(this.#options.notifications, method);
    if (handler) return handler(params);
    const session = this.sessions.ownerOf(fieldsOf(params));
    session?.feed.readOther(method, params);
    lookUp(this.#options.dialect?.notifications, method)?.(params, vendorContext(session));
  }

  async #request(method: string, params: unknown, signal: AbortSignal): Promise<unknown> {
    this.#frames++;
    this.#openRequests++;
    if (method === "initialize") this.echoed = true;
    const fields = fieldsOf(params);
    // The response that names the session may be in the same read, and not yet seen by its caller.
    if (this.sessions.awaitsAnId && !this.sessions.get(fields.sessionId)) await nextTick();
    const session = this.sessions.ownerOf(fields);
    const answered = session?.feed.trackRequest(method);
    try {
      const callers = lookUp(this.#options.requests, method);
      if (callers) return await callers(params, { signal });
      const dialects = this.#context && lookUp(this.#options.dialect?.requests, method);
      if (dialects) return await dialects(params, vendorContext(session, signal));
      const ours = lookUp(this.#methods, method);
      if (ours) return await ours(session, fields, signal);
      session?.feed.readOther(method, params);
      throw methodNotFound(method);
    } finally {
      this.#openRequests--;
      answered?.();
    }
  }

  #overflow(): void {
    const link = this.#context?.link;
    link?.peer.close(link.error("protocol", "sent too many updates for a session that it has not named."));
    void link?.peer.kill();
  }
}

function vendorContext(session: SessionScope | undefined, signal?: AbortSignal): VendorContext {
  return {
    turnId: session?.feed.turn?.id,
    ask: async (request) => session && askQuestion(session, request, signal),
    emit: (event) => session?.feed.emit(event),
    endTurn: (stopReason) => session?.feed.turn?.endSoon(stopReason),
    reportMode: (mode) => session?.feed.reportMode(mode),
    reportTokens: (usage) => session?.feed.reportTokens(usage),
  };
}
