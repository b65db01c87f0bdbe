import type { PromptRequest } from "@agentclientprotocol/sdk";
import { RollcallError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/acp-transport/internal";
import { after, type Stop, seconds, whenSilent } from "../agent/timeouts.js";
import type { LiveSession } from "../session/live-session.js";

// After a vendor's completion signal, the real response may still bring the usage or an error.
export const responseGraceMs = 1500;

/** One prompt on the wire, from its request to its end. It cannot outlast its limits, whatever the agent does. */
export class Exchange {
  /** Resolves with the fields that ended the turn. */
  readonly ended: Promise<unknown>;
  readonly #session: LiveSession;
  readonly #stops: Stop[] = [];
  #finish: (end: unknown) => void = () => {};
  #stopping = false;
  #over = false;
  #failed = false;

  constructor(
    session: LiveSession,
    params: Omit<PromptRequest, "sessionId">,
    onTimeout: (error: RollcallError) => void,
  ) {
    this.#session = session;
    const { link, protocol } = session.context;
    const { feed } = session;
    const { idleMs, turnMs } = link.timeouts;

    this.ended = new Promise((resolve, reject) => {
      this.#finish = resolve;
      const response = link.peer.request("session/prompt", { sessionId: session.id, ...params });
      protocol.awaitTurnEnd(response, feed).then(resolve, reject);
      const activity = () => (feed.owed > 0 || link.flow.held ? undefined : feed.frames);
      this.#stops.push(
        link.onEnd(reject),
        whenSilent(idleMs, activity, () =>
          onTimeout(this.#timeout(`was silent for ${seconds(idleMs)} in a turn`)),
        ),
        after(turnMs, () => onTimeout(this.#timeout(`did not finish its turn in ${seconds(turnMs)}`))),
      );
    })
      .catch((error: unknown) => {
        const cancelled = error instanceof RollcallError && error.rpc?.code === rpcCodes.cancelled;
        if (cancelled || this.#stopping) return { stopReason: cancelled ? "cancelled" : undefined };
        this.#failed = true;
        throw link.explain(error, "session/prompt");
      })
      .finally(() => {
        this.#over = true;
        feed.onWorkState = undefined;
        for (const stop of this.#stops) stop();
      });
  }

  get open(): boolean {
    return !this.#over;
  }

  /** Asks the agent to stop, and ends it if it goes on. Returns false when it has answered already. */
  cancel(): boolean {
    // A prompt that failed may be sent again after a login, which a cancel must prevent.
    if (this.#over) return this.#failed;
    if (this.#stopping) return true;
    this.#stopping = true;
    const { link } = this.#session.context;
    const { cancelMs } = link.timeouts;
    link.peer.notify("session/cancel", { sessionId: this.#session.id });
    const endAgent = () => {
      link.peer.close(
        link.error("closed", `was ended, because it ignored a cancel for ${seconds(cancelMs)}.`),
      );
      void link.peer.kill();
    };
    this.#stops.push(link.flow.keepReading(), after(cancelMs, endAgent));
    return true;
  }

  endSoon(stopReason: string): void {
    if (this.#over) return;
    const { feed, context } = this.#session;
    const activity = () => (context.link.flow.held ? undefined : feed.frames);
    this.#stops.push(whenSilent(responseGraceMs, activity, () => this.#finish({ stopReason })));
  }

  #timeout(what: string): RollcallError {
    const { feed, context } = this.#session;
    const open = feed.tools.open().map((call) => call.title);
    const calls = open.length > 0 ? ` Open tool calls: ${open.slice(0, 5).join(", ")}.` : "";
    return context.link.error("timeout", `${what}. Its last frame: ${feed.lastFrame}.${calls}`);
  }
}
