import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createDispatcher } from "../server/serve.js";
import type { Call, CallHandler, Fields } from "../server/types.js";
import { exit, readFrames } from "../server/wire.js";
import { stubbornMs } from "./faults.js";
import { openJournal } from "./journal.js";
import { runSteps } from "./steps.js";
import type { AgentScript, Behaviour, Step } from "./types.js";
import { UsageMeter } from "./usage.js";

/** The start of the process is played as a notification that no client sends. */
const start = "testkit/start";

/** Plays the script that `scriptedAgent` left in the folder. */
export async function playScript(folder: string, argv: string[]): Promise<void> {
  const script: AgentScript = JSON.parse(readFileSync(join(folder, "script.json"), "utf8"));
  const ignored = new Set(script.ignore);
  const journal = openJournal(folder);
  const arrivals = new EventEmitter();
  const named = { env: process.env, argv, pid: process.pid, launch: journal.read("launches").length + 1 };

  if (ignored.has("term")) process.on("SIGTERM", () => {});
  journal.add("pids", process.pid);
  journal.add("launches", { pid: process.pid, argv, cwd: process.cwd(), env: process.env });

  const mcpServers = new Map<string, Fields[]>();
  const usage = new UsageMeter(journal);

  async function play(steps: readonly Step[], call: Call) {
    const scope = { ...named, ...call };
    const stop = ignored.has("cancel") ? undefined : call.signal;
    const servers = mcpServers.get(call.sessionId) ?? [];
    await runSteps(steps, { call, scope, stop, arrivals, journal, mcpServers: servers, usage });
    return usage.answerFor(call);
  }

  function toHandler(behaviour: Behaviour): CallHandler {
    const lists = (Array.isArray(behaviour[0]) ? [...behaviour] : [behaviour]) as Step[][];
    return (call) => play((lists.length > 1 ? lists.shift() : lists[0]) ?? [], call);
  }

  const behaviours = { ...(script.prompt && { "session/prompt": script.prompt }), ...script.on };
  const on = Object.fromEntries(Object.entries(behaviours).map(([name, steps]) => [name, toHandler(steps)]));
  const started = new Promise((resolve) => {
    on[start] = (call) => resolve(play(script.start ?? [], call));
  });
  const dispatch = createDispatcher({ ...script, stateDir: join(folder, "sessions"), on }, (call) => {
    if (Array.isArray(call.params.mcpServers)) mcpServers.set(call.sessionId, call.params.mcpServers);
  });

  // A script that hangs at its start has nothing else to keep it alive.
  const alive = setTimeout(() => {}, stubbornMs);
  dispatch({ method: start });
  await started;
  clearTimeout(alive);

  readFrames((frame) => {
    journal.add("frames", frame);
    if (frame.method !== undefined) arrivals.emit(frame.method);
    dispatch(frame);
  });
  process.stdin.on("end", () => setTimeout(() => void exit(0), ignored.has("eof") ? stubbornMs : 0));
}
