import { reserveStdout, serveBridge } from "@rollcall/acp-host";
import { planSession } from "@rollcall/acp-host/setup";
import { type EngineFlags, refuseModelAlone, toSpec } from "../launch/flags.js";
import { withRecording } from "../launch/launch.js";
import { chooseTarget, readSetup } from "../launch/setup.js";
import { stderr } from "../output/channel.js";
import { plain } from "../output/plain.js";
import type { Invocation } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";

export async function bridge({ operands: [name], flags, argv }: Invocation<EngineFlags>): Promise<void> {
  refuseModelAlone(flags, "Choose the engine's own models in the editor.");
  // Ahead of the plugins, which may print as they load.
  const output = reserveStdout();
  const setup = await readSetup(flags);
  const engine = chooseTarget(setup, { name, argv });
  const { engineOptions } = await planSession(setup, { ...toSpec(flags), engine });
  const { failure } = await withRecording(flags.record, (tap) =>
    interruptible(({ cancel: signal }) =>
      serveBridge(engine, { ...engineOptions, output, tap, onLog, signal }),
    ),
  );
  if (failure) throw failure;
}

/** An editor that does not read its log must not fill our memory with it. */
function onLog(line: string): void {
  if (!stderr.backlog()) stderr.write(`${plain(line)}\n`);
}
