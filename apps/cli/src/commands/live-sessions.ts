import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import type { JoinedConversation, RequestAnswer } from "@rollcall/acp-runtime";
import { isFields, parseJson } from "@rollcall/helpers";
import { type Located, locate, runtimeOf } from "../conversations/choose.js";
import { printEvents, requestLines, statusLines } from "../conversations/watch.js";
import type { SessionFlags } from "../launch/flags.js";
import { readLaunch } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import { joinLines, jsonLine, stderr, stdout } from "../output/channel.js";
import { plural } from "../output/layout.js";
import { warn, warnOfNotice } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { watchInterrupts } from "../program/interrupts.js";
import type { Format } from "../render/renderer.js";
import { type ShowFlags, showTurn } from "../run/show.js";

export async function status(invocation: Invocation): Promise<void> {
  const { flags } = invocation;
  const { runtime, name } = await named(invocation);
  const found = await runtime.status(name);
  stdout.write(flags.json ? jsonLine(found, 2) : joinLines(statusLines(found, stdout)));
}

export async function watch(
  invocation: Invocation<{ after?: number; follow?: boolean; format?: Format }>,
): Promise<void> {
  const { after, follow, format = "text" } = invocation.flags;
  const { runtime, name } = await named(invocation);
  const { cancel } = watchInterrupts();
  await printEvents(
    name,
    runtime.events(name, { after, until: follow ? undefined : "idle", signal: cancel }),
    format,
  );
  cancel.throwIfAborted();
  const { state, turn } = await runtime.status(name);
  if (state === "stopped" && turn?.outcome === "interrupted")
    warn(`The last turn of ${name} was interrupted: its process ended`);
}

/** An interruption or `--timeout` ends the wait, and not the turn. */
export async function wait(invocation: Invocation<ShowFlags & { turn?: string }>): Promise<number> {
  const { flags } = invocation;
  const { runtime, name, setup, task } = await named(invocation);
  const taskId = flags.turn === undefined ? (task?.id ?? (await runtime.status(name)).task?.id) : undefined;
  const kept = taskId === undefined ? undefined : (await locate(setup, taskId)).task;
  if (kept) return (await import("./tasks.js")).waitForTask(setup, kept.id, flags);
  return showTurn(flags, async (renderer, { cancel }) => {
    const { state, seq, pending, queue } = await runtime.status(name);
    if (state === "stopped" && queue.some(({ id }) => id === (flags.turn ?? id))) {
      refuseUnstored(
        name,
        queue.flatMap(({ needs = [] }) => needs),
      );
      await startOwner(setup, invocation.operands[0] ?? "", { operands: [], argv: [], flags: {} });
    }
    const ended = new AbortController();
    const showRequests = async () => {
      const show = (request: (typeof pending)[number]) => {
        renderer.pause();
        stderr.writeLines(requestLines(name, request, stderr));
      };
      for (const request of pending) show(request);
      for await (const event of runtime.events(name, { after: seq, until: "idle", signal: ended.signal })) {
        if (event.type === "request") show(event.request);
      }
    };
    // The turn's own reader reports a log that cannot be read.
    if (flags.format !== "json") showRequests().catch(() => {});
    renderer.waiting("Waiting");
    return runtime
      .turn(name, { id: flags.turn, signal: cancel, onEvent: renderer.event })
      .result.finally(() => ended.abort());
  });
}

export async function start(invocation: Invocation<SessionFlags>): Promise<void> {
  const [name = "", ...target] = invocation.operands;
  const pid = await startOwner(await readSetup(invocation.flags), name, { ...invocation, operands: target });
  report(invocation, { name, pid }, `${name} is open in process ${pid}`);
}

export async function answer(invocation: Invocation): Promise<void> {
  const [, id = "", text = ""] = invocation.operands;
  const fields = parseJson(text);
  await withOwner(invocation, (owner) =>
    owner.answer(id, isFields(fields) ? (fields as RequestAnswer) : text),
  );
  report(invocation, { id }, `Answered ${id}`);
}

export async function steer(invocation: Invocation): Promise<void> {
  const delivery = await withOwner(invocation, (owner) => owner.steer(invocation.operands[1] ?? ""));
  report(invocation, { delivery }, delivery);
}

export async function cancel(invocation: Invocation<{ all?: boolean }>): Promise<void> {
  const { flags } = invocation;
  const [, turnId] = invocation.operands;
  const { runtime, name } = await named(invocation);
  const { state, queue } = await runtime.status(name);
  const queued = queue.map(({ id }) => id);
  // The queue goes first, or its next prompt would start.
  const wanted = flags.all ? [...queued.toReversed(), undefined] : [turnId];
  const results =
    state === "stopped"
      ? await runtime.dropQueued(name, flags.all ? queued : [turnId ?? queued[0] ?? ""])
      : await withOwner(invocation, (owner) => Promise.all(wanted.map((id) => owner.cancel(id))));
  const cancelled = results.filter((id) => id !== undefined);
  if (turnId !== undefined && cancelled.length === 0) {
    throw new RollcallError("turn-not-found", `No turn ${turnId} is running or queued in ${name}`);
  }
  report(
    invocation,
    { cancelled },
    cancelled.length > 0 ? `Cancelled ${cancelled.join(", ")}` : `Nothing was running in ${name}`,
  );
}

export async function stop(invocation: Invocation): Promise<void> {
  const { runtime, name } = await named(invocation);
  const stopped = await runtime.stop(name);
  const { pid, queue } = await runtime.status(name);
  if (!stopped && pid !== undefined) throw noOwner(name, pid);
  if (queue.length > 0) {
    warn(
      `${name} keeps ${plural(queue.length, "queued prompt")} for its next start`,
      `To drop them: rollcall sessions cancel ${name} --all`,
    );
  }
  report(invocation, { stopped }, stopped ? `Stopped ${name}` : `${name} was not running`);
}

async function named({ operands: [name = ""], flags }: Invocation): Promise<Located & { setup: Setup }> {
  const setup = await readSetup(flags);
  return { ...(await locate(setup, name)), setup };
}

/** Resolves with the owner's process id, once it has an agent or a queue to work on. */
async function startOwner(
  setup: Setup,
  given: string,
  invocation: Invocation<SessionFlags>,
): Promise<number> {
  const flags = { ...invocation.flags, session: given, warm: true };
  const { name, stateDir } = await locate(setup, given);
  const runtime = runtimeOf(setup, stateDir);
  // With a folder, there is no warning that it is not the current one.
  const cwd = flags.cwd ?? (await runtime.find(name))?.cwd;
  const { options } = await readLaunch(setup, invocation.operands[0], {
    ...invocation,
    flags: { ...flags, cwd },
  });
  const owner = (await runtime.reach(name, { ...options, onEvent: warnOfNotice })) as JoinedConversation;
  try {
    const { state } = await runtime.status(name);
    if (state === "idle") await owner.start();
    return owner.ownerPid;
  } finally {
    await owner.close();
  }
}

async function withOwner<Result>(
  invocation: Invocation,
  use: (owner: JoinedConversation) => Promise<Result>,
): Promise<Result> {
  const { runtime, name } = await named(invocation);
  const owner = await runtime.join(name);
  if (!owner) throw noOwner(name, (await runtime.status(name)).pid);
  return use(owner).finally(() => owner.close());
}

function noOwner(name: string, pid: number | undefined): RollcallError {
  if (pid === undefined) {
    const hint = `To give it a prompt: rollcall run --session ${name} --detach PROMPT`;
    return new RollcallError("conversation-stopped", `The conversation ${name} is not running`, { hint });
  }
  const message = `The conversation ${name} is open in process ${pid}, which takes no calls from others`;
  return new RollcallError("conversation-busy", message, {
    hint: "Only a conversation that was started with --warm or --detach can be reached from another command.",
  });
}

/** An owner that was started without these would give the prompts up. */
function refuseUnstored(name: string, needs: readonly string[]): void {
  const missing = [...new Set(needs)].filter(
    (need) => need !== "apiKey" || !process.env.ROLLCALL_API_KEY?.trim(),
  );
  if (missing.length === 0) return;
  const message = `${name} is stopped, and its queue needs what is not stored: ${missing.join(", ")}`;
  throw new RollcallError("conversation-stopped", message, {
    hint: `Give the same flags and key as before to: rollcall sessions start ${name}`,
  });
}

function report({ flags }: Invocation, fields: object, sentence: string): void {
  stdout.write(flags.json ? jsonLine(fields) : `${sentence}\n`);
}
