import { type EventEmitter, once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call, Fields } from "../server/types.js";
import { exit, write } from "../server/wire.js";
import { closeStream, flood, spawnStubborn, writeBytewise, writeRepeated } from "./faults.js";
import type { Journal } from "./journal.js";
import { asText, fill, lookUp } from "./placeholders.js";
import { playTool } from "./tool-step.js";
import type { Step } from "./types.js";
import type { UsageMeter } from "./usage.js";

export interface Stage {
  call: Call;
  /** What placeholders can name. */
  scope: Fields;
  /** Stops the steps. Absent when the script ignores a cancel, or has taken charge of it. */
  stop?: AbortSignal;
  /** Emits each method as the client calls it. */
  arrivals: EventEmitter;
  journal: Journal;
  /** Those that the client gave for this call's session. */
  mcpServers: readonly Fields[];
  usage: UsageMeter;
}

export async function runSteps(steps: readonly Step[], stage: Stage): Promise<void> {
  for (const step of steps) {
    if (!("waitFor" in step)) stage.stop?.throwIfAborted();
    await runStep(step, stage);
  }
}

async function runStep(step: Step, stage: Stage): Promise<unknown> {
  if ("if" in step) {
    const value = lookUp(step.if, stage.scope);
    const holds = "equals" in step ? asText(value) === asText(step.equals) : Boolean(value);
    return runSteps((holds ? step.steps : step.else) ?? [], stage);
  }
  if ("repeat" in step) {
    for (let round = 0; step.repeat === "forever" || round < step.repeat; round += 1) {
      stage.scope.round = round;
      await runSteps(step.steps, stage);
      await write(process.stdout, "");
      await new Promise(setImmediate);
    }
    return;
  }
  if ("together" in step) {
    process.stdout.cork();
    const running = step.together.map((inner) => runStep(inner, stage));
    process.stdout.uncork();
    return Promise.all(running);
  }
  return act(fill(step, stage.scope), stage);
}

function act(step: Step, stage: Stage): unknown {
  const { call, stop } = stage;
  if ("say" in step) return call.say(asText(step.say));
  if ("think" in step) return call.think(asText(step.think));
  if ("update" in step) return call.update(step.update);
  if ("notify" in step) return call.notify(step.notify, step.params);
  if ("request" in step) return keep(call.request(step.request, step.params, step), step, stage);
  if ("permission" in step) return keep(call.permission(step.permission, step.options), step, stage);
  if ("tool" in step) return keep(playTool(step, call, stage.mcpServers), step, stage);
  if ("question" in step) return keep(askQuestion(step, call), step, stage);
  if ("usage" in step) return stage.usage.report(step, call);
  if ("result" in step || "error" in step) return call.respond(step);
  if ("frame" in step) return write(process.stdout, `${JSON.stringify(step.frame)}\n`);
  if ("raw" in step && step.bytewise) return writeBytewise(step.raw);
  if ("raw" in step) return writeRepeated(process.stdout, step.raw, step.times ?? 1);
  if ("stderr" in step) return writeRepeated(process.stderr, step.stderr, step.times ?? 1);
  if ("flood" in step) return flood(call, (step.text ?? "word ").repeat(step.times ?? 1), step.flood, stop);
  if ("sleep" in step) return sleep(step.sleep, undefined, { signal: stop });
  if ("waitFor" in step) return waitFor(step.waitFor, stage);
  if ("hang" in step) return new Promise(() => {});
  if ("exit" in step) return exit(step.exit);
  if ("kill" in step) return write(process.stdout, "").then(() => process.kill(process.pid, step.kill));
  if ("close" in step) return closeStream(step.close);
  if ("spawn" in step) return spawnStubborn(step.spawn).then((pid) => stage.journal.add("pids", pid));
  if ("writeFile" in step) return writeFileSync(step.writeFile, asText(step.text));
  throw new Error(`Unknown step: ${JSON.stringify(step)}`);
}

function keep(answer: Promise<unknown>, step: { as?: string; wait?: boolean }, { scope }: Stage) {
  const kept = answer.then((value) => {
    scope[step.as ?? "answer"] = value;
  });
  return step.wait === false ? undefined : kept;
}

async function askQuestion(
  { question, choices }: { question: string; choices?: readonly string[] },
  call: Call,
) {
  const { result } = await call.request("elicitation/create", {
    sessionId: call.sessionId,
    mode: "form",
    message: question,
    requestedSchema: {
      type: "object",
      properties: { answer: { type: "string", enum: choices } },
      required: ["answer"],
    },
  });
  return (result as { content?: Fields } | undefined)?.content?.answer ?? "";
}

function waitFor(method: string, stage: Stage) {
  if (method === "session/cancel") {
    stage.stop = undefined;
    if (stage.call.signal.aborted) return;
  }
  return once(stage.arrivals, method);
}
