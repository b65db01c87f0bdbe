import { RollcallError } from "@rollcall/acp-transport";
import { textAt } from "@rollcall/helpers";
import type { Link } from "../agent/link.js";
import type { SteeringRoute } from "../types/dialect.js";
import type { PromptRequest } from "./prompt-request.js";

/** The extension that several agents advertise. Without `idleBehavior`, a late message would start a turn of its own. */
export const advertisedSteering: SteeringRoute = {
  by: "request",
  method: "_session/steering",
  params: (text) => ({
    prompt: [{ type: "text", text }],
    _meta: { steering: { idleBehavior: "promptRequired" } },
  }),
  wasInjected: (result) => textAt(result, "outcome") === "injected",
};

/** Gets a user's message into one running turn, in the way that its engine has for that. */
export class Steering {
  readonly #link: Link;
  readonly #route: SteeringRoute | undefined;
  readonly #waiting: string[] = [];

  constructor(link: Link, route: SteeringRoute | undefined) {
    this.#link = link;
    this.#route = route;
  }

  /** Resolves with false when the agent has not taken the message. */
  async inject(text: string, request: PromptRequest): Promise<boolean> {
    const route = this.#route;
    if (route?.by === "poll") this.#waiting.push(text);
    if (route?.by === "prompt") request.join([{ type: "text", text }]);
    if (route?.by !== "request") return route !== undefined;
    try {
      const params = { sessionId: request.sessionId, ...route.params(text) };
      // The agent may answer only once a person has dealt with an open request, so there is no time limit.
      return route.wasInjected(await this.#link.call(route.method, params, 0));
    } catch (error) {
      if (error instanceof RollcallError && error.rpc) return false;
      throw error;
    }
  }

  /** The messages that a polling agent has not asked for yet. */
  takeWaiting(): string[] {
    return this.#waiting.splice(0);
  }
}
