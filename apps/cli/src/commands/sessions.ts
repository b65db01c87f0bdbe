import { resolve } from "node:path";
import { createRuntime, type Runtime } from "@rollcall/acp-runtime";
import { locate, runtimeOf } from "../conversations/choose.js";
import { conversationTable, engineOf, nativeSessionTable } from "../conversations/table.js";
import { toMarkdown, transcriptLines } from "../conversations/transcript.js";
import { type EngineFlags, refuseModelAlone, toSpec } from "../launch/flags.js";
import { withEachEngine } from "../launch/host.js";
import { chooseTarget, readSetup } from "../launch/setup.js";
import { joinLines, jsonLine, stderr, stdout } from "../output/channel.js";
import { plural } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { exitCodeFor, exitCodes, reportError, usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";

interface ForkFlags extends EngineFlags {
  replay?: boolean;
  engine?: string;
}

export async function list({ flags }: Invocation<EngineFlags & { native?: string }>): Promise<void> {
  if (flags.native !== undefined) return listNative(flags.native, flags);
  const idle = (["cwd", "endpoint", "model", "env", "protocol", "host"] as const).find((name) => flags[name]);
  if (idle) throw usageError(`--${idle} goes with --native`);
  const { stateDir } = await readSetup(flags);
  const listed = await createRuntime({ stateDir }).list();
  if (flags.json) stdout.write(jsonLine(listed, 2));
  else if (listed.length > 0) stdout.writeLines(conversationTable(listed));
  else stderr.write("There are no conversations. Give --session NAME to run or chat to begin one.\n");
}

async function listNative(name: string, flags: Invocation<EngineFlags>["flags"]): Promise<void> {
  refuseModelAlone(flags, "Choose the model when you resume the session.");
  const setup = await readSetup(flags);
  const engine = chooseTarget(setup, { name, argv: [], host: flags.host });
  const cwd = flags.host === undefined ? resolve(flags.cwd ?? ".") : flags.cwd;
  const listed = await withEachEngine(setup, [engine], toSpec(flags), async (host, [plan]) =>
    (await host.connect(engine, plan?.engineOptions)).listSessions({ cwd }),
  );
  const newestFirst = listed.toSorted((left, right) =>
    (right.updatedAt ?? "").localeCompare(left.updatedAt ?? ""),
  );
  if (flags.json) stdout.write(jsonLine(newestFirst, 2));
  else if (listed.length === 0)
    stderr.write(`${plainLine(engine.label)} has no sessions in ${cwd ?? "any folder"}.\n`);
  else {
    stdout.writeLines(nativeSessionTable(newestFirst));
    stderr.write(`${stderr.style.dim(`To pick one up: rollcall chat ${engine.id} --resume ID`)}\n`);
  }
}

export async function show({
  operands: [name = ""],
  flags,
}: Invocation<{ markdown?: boolean }>): Promise<void> {
  if (flags.json && flags.markdown) throw usageError("Give either --json or --markdown");
  const found = await locate(await readSetup(flags), name);
  const conversation = await found.runtime.read(found.name);
  const page = { style: stdout.style, columns: stdout.columns, cwd: conversation.cwd };
  if (flags.json) stdout.write(jsonLine(conversation, 2));
  else
    stdout.write(flags.markdown ? toMarkdown(conversation) : joinLines(transcriptLines(conversation, page)));
}

export async function fork({
  operands: [given = "", newName = ""],
  flags,
  argv,
}: Invocation<ForkFlags>): Promise<void> {
  refuseModelAlone(flags, "Choose the fork's model when you next run it.");
  const setup = await readSetup(flags);
  const { name, stateDir } = await locate(setup, given);
  const runtime = runtimeOf(setup, stateDir);
  const host = flags.host ?? (await runtime.find(name))?.host;
  const isNamed = flags.engine !== undefined || argv.length > 0;
  const engine = isNamed ? chooseTarget(setup, { name: flags.engine, argv, host }) : undefined;
  if (!flags.replay) await stopIfIdle(runtime, name);
  const forked = await runtime.fork(name, newName, { ...toSpec(flags), engine, replay: flags.replay });
  // A fork of a task's conversation must outlive the task.
  if (stateDir !== setup.stateDir)
    await runtime.move(newName, { name: newName, stateDir: setup.stateDir }).catch(async (error: unknown) => {
      await runtime.remove(newName);
      throw error;
    });
  const how = flags.replay ? "by replay" : "natively";
  const sentence = `Forked ${name} as ${newName} ${how}: ${plural(forked.turnCount, "turn")}, on ${engineOf(forked)}\n`;
  stdout.write(flags.json ? jsonLine(forked, 2) : sentence);
}

/** An owner that only keeps an agent warm must not stand in the way. */
async function stopIfIdle(runtime: Runtime, name: string): Promise<void> {
  const status = await runtime.status(name).catch(() => undefined);
  if (status?.state === "idle") await runtime.stop(name);
}

/** One that cannot be removed does not save the others. */
export async function rm({ operands, flags }: Invocation): Promise<number> {
  const setup = await readSetup(flags);
  let exitCode: number = exitCodes.ok;
  for (const given of operands) {
    try {
      const { runtime, name } = await locate(setup, given);
      await stopIfIdle(runtime, name);
      await runtime.remove(name);
      stdout.write(`Removed ${name}\n`);
    } catch (error) {
      reportError(error);
      exitCode = exitCodeFor(error);
    }
  }
  return exitCode;
}
