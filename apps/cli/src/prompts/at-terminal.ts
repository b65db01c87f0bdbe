import { isatty } from "node:tty";
import type { AgentEvent, SessionOptions } from "@rollcall/acp-client";
import { stderr } from "../output/channel.js";
import type { Renderer } from "../render/renderer.js";
import type { Asking } from "./ask.js";

/** Events wait while a prompt is open. Past this many, the agent waits too. */
const maxWaiting = 1000;

export interface Terminal {
  /** The session's handlers. There are none without a terminal, so that all is denied or declined. */
  handlers: Pick<SessionOptions, "onPermission" | "onQuestion">;
  /** In place of the renderer's own `event`: nothing is drawn over an open prompt. */
  event: Renderer["event"];
  /** Resolves once no prompt is open. A subagent's can be, after its parent's turn. */
  whenFree(this: void): Promise<void>;
}

/** Shares the terminal between a renderer and prompts, which come one at a time. */
export function atTerminal(renderer: Renderer, options: Omit<Asking, "signal">): Terminal {
  if (!isatty(0) || !stderr.isTerminal)
    return { handlers: {}, event: renderer.event, whenFree: async () => {} };
  let queue: Promise<unknown> = Promise.resolve();
  let waiting: AgentEvent[] | undefined;

  function inTurn<Answer>(
    signal: AbortSignal,
    withdrawn: Answer,
    ask: () => Promise<Answer>,
  ): Promise<Answer> {
    const answer = queue.then(async () => {
      if (signal.aborted) return withdrawn;
      renderer.pause();
      waiting = [];
      try {
        return await ask();
      } finally {
        for (const event of waiting) void renderer.event(event);
        waiting = undefined;
      }
    });
    queue = answer.catch(() => {});
    return answer;
  }

  return {
    handlers: {
      onPermission: (request, { signal }) =>
        inTurn(signal, "deny", async () =>
          (await import("./requests.js")).askPermission(request, { ...options, signal }),
        ),
      onQuestion: (request, { signal }) =>
        inTurn(signal, undefined, async () =>
          (await import("./requests.js")).askQuestions(request, { ...options, signal }),
        ),
    },
    event(event) {
      if (!waiting) return renderer.event(event);
      return waiting.push(event) > maxWaiting ? queue.then(() => {}) : undefined;
    },
    async whenFree() {
      // Another prompt can join the queue while we wait.
      let last: Promise<unknown>;
      do {
        last = queue;
        await last;
      } while (last !== queue);
    },
  };
}
