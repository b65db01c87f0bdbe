import { RollcallError } from "@rollcall/acp-transport";
import { byteSizeOf, type Fields, rpcCodes } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import { after, type Stop, seconds, whenSilent } from "../agent/timeouts.js";
import type { PromptSender } from "../protocol/protocol.js";
import type { SessionFeed } from "../session/feed.js";
import type { AgentEvent } from "../types/events.js";

// After a vendor's completion signal, the real response may still bring the usage or an error.
const responseGraceMs = 1500;
const mostMiBAfterCancel = 32;

/** One prompt on the wire, from its request to the frame that ends it. */
export class PromptRequest {
  /** Resolves with the fields that ended the turn. */
  readonly ended: Promise<unknown>;
  readonly sessionId: unknown;
  readonly #link: AgentContext["link"];
  readonly #feed: SessionFeed;
  readonly #joined: Promise<unknown>[] = [];
  readonly #stops: Stop[] = [];
  #bytesAfterCancel = 0;
  #finish: (end: unknown) => void = () => {};

  constructor({ link, protocol }: AgentContext, feed: SessionFeed, params: Fields) {
    this.#link = link;
    this.#feed = feed;
    this.sessionId = params.sessionId;
    this.ended = new Promise((resolve, reject) => {
      this.#finish = resolve;
      const sender: PromptSender = {
        send: (onResponse) => link.peer.request("session/prompt", params, { onResponse }),
        afterSilence: (callback) => this.#afterSilence(callback),
      };
      const lastEnd = async (firstEnd: unknown) => {
        let end = firstEnd;
        for (const joined of this.#joined) end = await joined;
        return end;
      };
      protocol.awaitTurnEnd(sender, feed).then(lastEnd).then(resolve, reject);
      this.#stops.push(link.onEnd(reject));
    })
      .catch((error: unknown) => {
        if (error instanceof RollcallError && error.rpc?.code === rpcCodes.cancelled) {
          return { stopReason: "cancelled" };
        }
        throw error;
      })
      .finally(() => {
        feed.watchPrompt(undefined);
        for (const stop of this.#stops) stop();
      });
  }

  /** Sends a further prompt to an agent that adds it to the running turn. That then ends with the last response. */
  join(prompt: readonly object[]): void {
    const response = this.#link.peer.request("session/prompt", { sessionId: this.sessionId, prompt });
    // If the first prompt fails, this one is never awaited.
    response.catch(() => {});
    this.#joined.push(response);
  }

  /** Applies `idleMs` and `turnMs`. Time that the agent spends waiting for us is no silence. */
  failOnTimeout(fail: (error: RollcallError) => void): void {
    const { flow, timeouts } = this.#link;
    const { idleMs, turnMs } = timeouts;
    const activity = () => (this.#feed.openRequests > 0 || flow.held ? undefined : this.#feed.frames);
    this.#stops.push(
      whenSilent(idleMs, activity, () => fail(this.#timeout(`was silent for ${seconds(idleMs)} in a turn`))),
      after(turnMs, () => fail(this.#timeout(`did not finish its turn in ${seconds(turnMs)}`))),
    );
  }

  /** Asks the agent to stop, and kills it if it has not after `cancelMs`. */
  cancel(): void {
    const link = this.#link;
    const { cancelMs } = link.timeouts;
    link.peer.notify("session/cancel", { sessionId: this.sessionId });
    const killAgent = () => this.#killAgent(`ignored a cancel for ${seconds(cancelMs)}`);
    this.#stops.push(link.flow.keepReading(), after(cancelMs, killAgent));
  }

  /** After a cancel nothing holds the agent back, so one that floods is ended before it fills our memory. */
  countAfterCancel(event: AgentEvent): void {
    if (this.#bytesAfterCancel > mostMiBAfterCancel * 2 ** 20) this.#killAgent("kept writing after a cancel");
    this.#bytesAfterCancel += byteSizeOf(event);
  }

  /** Ends the turn with this reason, unless the agent's own response comes soon. */
  endSoon(stopReason: string): void {
    this.#afterSilence(() => this.#finish({ stopReason }));
  }

  #afterSilence(callback: () => void): Stop {
    const activity = () => (this.#link.flow.held ? undefined : this.#feed.frames);
    const stop = whenSilent(responseGraceMs, activity, callback);
    this.#stops.push(stop);
    return stop;
  }

  #killAgent(why: string): void {
    this.#link.peer.close(this.#link.error("closed", `was ended, because it ${why}.`));
    void this.#link.peer.kill();
  }

  #timeout(what: string): RollcallError {
    const open = this.#feed.tools.open().map((call) => call.title);
    const calls = open.length > 0 ? ` Open tool calls: ${open.slice(0, 5).join(", ")}.` : "";
    return this.#link.error("timeout", `${what}. Its last frame: ${this.#feed.lastFrame}.${calls}`);
  }
}
