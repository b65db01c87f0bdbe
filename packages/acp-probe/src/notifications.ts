import { setTimeout as sleep } from "node:timers/promises";
import type { Tap } from "@rollcall/acp-client";
import { textAt, valueAt } from "@rollcall/helpers";

/** An agent may take some seconds to find out who is logged in. */
const patienceMs = 6000;

/** A tap that keeps the agent's latest notification of each method, and a way to wait for one. */
export function watchNotifications(callersTap: Tap | undefined): {
  tap: Tap;
  notified: (method: string) => Promise<unknown>;
} {
  const latest = new Map<string | undefined, unknown>();
  return {
    tap(entry) {
      if (entry.dir === "in") latest.set(textAt(entry.frame, "method"), valueAt(entry.frame, "params"));
      return callersTap?.(entry);
    },
    async notified(method) {
      const deadline = performance.now() + patienceMs;
      while (!latest.has(method) && performance.now() < deadline) await sleep(20);
      return latest.get(method);
    },
  };
}
