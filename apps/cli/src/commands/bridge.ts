import { RollcallError } from "@rollcall/acp-client";
import { reserveStdout, serveBridge } from "@rollcall/acp-host";
import { planSession } from "@rollcall/acp-host/setup";
import { type EngineFlags, toRequest } from "../launch/flags.js";
import { startRecording } from "../launch/recording.js";
import { readSetup } from "../launch/setup.js";
import { chooseTarget } from "../launch/target.js";
import { stderr } from "../output/channel.js";
import { plain } from "../output/plain.js";
import { exitCodes, StartError, usageError } from "../program/exit-codes.js";
import { watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";

export async function bridge({ operands: [name], flags, argv }: Invocation<EngineFlags>): Promise<number> {
  if (flags.model !== undefined && flags.endpoint === undefined) {
    throw usageError(
      "--model names the model of an --endpoint",
      "Choose the engine's own models in the editor.",
    );
  }
  // Ahead of the plugins, which may print as they load.
  const output = reserveStdout();
  const setup = await readSetup(flags);
  const engine = chooseTarget(setup, { name, argv });
  const { engineOptions } = await planSession(setup, { ...toRequest(flags), engine });
  const recording = startRecording(flags.record);
  const interrupts = watchInterrupts();
  const { cancel: signal } = interrupts;
  try {
    const { failure } = await serveBridge(engine, {
      ...engineOptions,
      output,
      tap: recording.tap,
      signal,
      onLog,
    }).catch((error: unknown) => {
      throw error instanceof RollcallError ? new StartError(error) : error;
    });
    signal.throwIfAborted();
    if (failure) throw failure;
    return exitCodes.ok;
  } finally {
    interrupts.release();
    await recording.close();
  }
}

/** An editor that does not read its log must not fill our memory with it. */
function onLog(line: string): void {
  if (!stderr.backlog()) stderr.write(`${plain(line)}\n`);
}
