import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Chat } from "../chat/chat.js";
import { engineFor, findStored } from "../conversations/stored.js";
import { type EngineFlags, engineOptions } from "../launch/engine-options.js";
import { openMachine } from "../launch/machine.js";
import { startRecording } from "../launch/recording.js";
import { type SessionFlags, sessionOptions } from "../launch/session-options.js";
import { readSetup } from "../launch/setup.js";
import type { Invocation } from "../program/types.js";
import { createRenderer } from "../render/renderer.js";

interface ChatFlags extends EngineFlags, SessionFlags {
  session?: string;
}

export async function chat({ operands: [name], flags, argv }: Invocation<ChatFlags>): Promise<number> {
  const setup = await readSetup(flags);
  const kept = flags.session !== undefined;
  const stored = flags.session === undefined ? undefined : await findStored(setup, flags.session);
  const host = flags.host ?? stored?.host;
  const engine = engineFor(setup, { name, argv, remote: host !== undefined }, stored);
  const plan = {
    engine,
    kept,
    engineOptions: engineOptions(engine, flags, setup),
    sessionOptions: await sessionOptions(flags, setup),
    renderer: await createRenderer("text", { cwd: flags.cwd }),
  };

  const recording = startRecording(flags.record);
  plan.engineOptions.tap = recording.tap;
  const machine = await openMachine(setup, host);
  // A chat with no name has a log too while it lasts, to come back by if its agent dies.
  const stateDir = kept ? setup.stateDir : await mkdtemp(join(tmpdir(), "rollcall-chat-"));
  try {
    const named = { name: flags.session ?? "chat", stateDir, host, stored };
    return await new Chat({ ...plan, machine, named }).run();
  } finally {
    if (!kept) await rm(stateDir, { recursive: true, force: true });
    await machine.close();
    await recording.close();
  }
}
