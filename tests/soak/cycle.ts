import { fileURLToPath } from "node:url";
import { type Agent, type ConnectOptions, connect, RollcallError, type Turn } from "@rollcall/acp-client";
import { spawnLocal } from "@rollcall/acp-transport";
import fc from "fast-check";
import { hostSignal, marker, watch } from "./census.js";

export const agentOptions: ConnectOptions = {
  command: "sh",
  args: [fileURLToPath(new URL("agent.sh", import.meta.url))],
  env: marker,
  signal: hostSignal,
};

const plan = fc
  .record({
    act: fc.constantFrom("say", "spawn", "terminal", "permission", "crash", "stall"),
    blow: fc.constantFrom("none", "none", "SIGKILL", "SIGTERM", "kill", "close", "abort", "cancel"),
    phase: fc.constantFrom("handshake", "session", "turn", "turn", "closing"),
    delayMs: fc.constantFrom(0, 0, 1, 3, 10),
  })
  // A stalled turn needs something to end it.
  .filter(({ act, blow, phase }) => act !== "stall" || (blow !== "none" && phase === "turn"));

type Plan = typeof plan extends fc.Arbitrary<infer Value> ? Value : never;

export function drawPlans(count: number, seed: number): Plan[] {
  return fc.sample(fc.noBias(plan), { numRuns: count, seed });
}

/** Connect, one turn, close, with the plan's blow on the way. Resolves with the outcome, or the error's code. */
export async function runCycle({ act, blow, phase, delayMs }: Plan, word: string): Promise<string> {
  const abort = new AbortController();
  let livePid: number | undefined;
  let agent: Agent | undefined;
  let turn: Turn | undefined;
  let timer: NodeJS.Timeout | undefined;

  function strike(): void {
    if (blow === "abort") abort.abort();
    else if (blow === "cancel") turn?.cancel();
    else if (blow === "kill" || blow === "close") void agent?.[blow]();
    else if (blow !== "none" && livePid !== undefined) process.kill(livePid, blow);
  }

  function reach(now: Plan["phase"]): void {
    if (now !== phase) return;
    if (delayMs === 0) strike();
    else timer = setTimeout(strike, delayMs);
  }

  const spawn: ConnectOptions["spawn"] = async (request) => {
    const child = await spawnLocal(request);
    if (request.purpose !== "agent") return child;
    livePid = child.pid;
    // Once it is collected, its id may be a stranger's.
    void child.exited.then(() => (livePid = undefined));
    reach("handshake");
    return child;
  };

  try {
    agent = watch(
      await connect({ ...agentOptions, spawn, ...(blow === "abort" && { signal: abort.signal }) }),
    );
    reach("session");
    const session = watch(await agent.newSession({ approve: "all" }));
    turn = watch(session.prompt(`${act} ${word}`, { signal: hostSignal }));
    reach("turn");
    const { outcome, text } = await turn.result;
    return outcome === "completed" && text !== word ? "wrong text" : outcome;
  } catch (error) {
    if (error instanceof RollcallError) return error.code;
    throw error;
  } finally {
    reach("closing");
    await agent?.close();
    clearTimeout(timer);
  }
}

/** The ends that a plan allows. A blow may come too late to matter. */
export function allowedEnds({ act, blow, phase }: Plan): string[] {
  const unharmed = act === "stall" ? [] : [act === "crash" ? "exited" : "completed"];
  const harmed = {
    none: [],
    SIGKILL: ["exited"],
    SIGTERM: ["exited"],
    kill: ["closed"],
    close: ["closed", "cancelled"],
    abort: ["aborted"],
    cancel: ["cancelled"],
  }[blow];
  return phase === "closing" ? unharmed : [...unharmed, ...harmed];
}
