import { constants } from "node:os";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { planSession } from "@rollcall/acp-host/setup";
import { type ChildHandle, childEnvironment } from "@rollcall/acp-transport";
import { connectOptions } from "@rollcall/engine-profiles";
import { onAbort } from "@rollcall/helpers";
import { type EngineFlags, toSpec } from "../launch/flags.js";
import { chooseTarget, readSetup } from "../launch/setup.js";
import { stderr } from "../output/channel.js";
import { plain } from "../output/plain.js";
import { usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";

const graceMs = 1000;

/** Runs a command where an agent with no profile would run, and gives its exit code. */
export async function sandbox({ flags, argv }: Invocation<EngineFlags>): Promise<number> {
  const [command, ...args] = argv;
  if (command === undefined)
    throw usageError("Give the command after --", "Try: rollcall sandbox -- npm test");
  const setup = await readSetup(flags);
  const engine = chooseTarget(setup, { argv });
  const { engineOptions } = await planSession(setup, { ...toSpec({ ...flags, sandbox: true }), engine });
  const launch = await connectOptions(engine, engineOptions);
  const { confinement } = launch;
  if (!confinement) throw usageError(`${command} is no command that the sandbox can run`);

  return interruptible(async ({ cancel }) => {
    const shown = new Set<string>();
    let failure: Error | undefined;
    const box = await confinement.start({
      onNotice({ text }) {
        if (!shown.has(text)) stderr.write(`${plain(text)}\n`);
        shown.add(text);
      },
      onFailure(error) {
        failure = error;
      },
    });
    const request = { command, args, cwd: resolve(launch.cwd ?? "."), env: childEnvironment(launch).env };
    const run = async () => attach(await box.spawn({ ...request, purpose: "terminal" }), cancel);
    const exitCode = await run().finally(() => box.close());
    if (failure) throw failure;
    return exitCode;
  });
}

/** Joins our streams to the command's, byte for byte, until it has ended. */
async function attach(child: ChildHandle, cancel: AbortSignal): Promise<number> {
  const stop = () => child.terminate({ graceMs });
  const stopListening = onAbort(cancel, () => void stop());
  process.stdin.on("error", () => child.stdin.end()).pipe(child.stdin);
  const copied = (["stdout", "stderr"] as const).map((name) =>
    pipeline(child[name] ?? [], process[name], { end: false }).catch(stop),
  );
  const { code, signal } = await child.exited;
  // What it left in the background would hold its output open.
  await Promise.all([stop(), ...copied]);
  stopListening();
  process.stdin.destroy();
  return code ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
}
