import { setMaxListeners } from "node:events";
import { type EngineFlags, engineOptions } from "../launch/engine-options.js";
import { openMachine } from "../launch/machine.js";
import { readSetup } from "../launch/setup.js";
import { commandEngine } from "../launch/target.js";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import type { Row } from "../probe/table.js";
import { exitCodes } from "../program/exit-codes.js";
import { watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";

interface ProbeFlags extends EngineFlags {
  json?: boolean;
  timeout?: number;
}

export async function probe({ operands, flags, argv }: Invocation<ProbeFlags>): Promise<number> {
  const setup = await readSetup(flags);
  const named = [...new Set(operands.map((id) => setup.engine(id)))];
  const targets = argv.length > 0 ? [...named, commandEngine({ argv })] : named;
  const rows: Row[] = (targets.length > 0 ? targets : setup.engines).map((engine) => ({ engine }));
  const timeouts = flags.timeout === undefined ? {} : { initializeMs: flags.timeout * 1000 };

  const machine = await openMachine();
  const interrupts = watchInterrupts();
  const signal = interrupts.cancel;
  setMaxListeners(0, signal);

  async function callRoll() {
    const asked = rows.map(async (row) => {
      const options = { ...engineOptions(row.engine, flags, setup), timeouts, signal };
      row.answer = await machine.probe(row.engine, options);
    });
    await Promise.all(asked);
    signal.throwIfAborted();
  }

  try {
    if (flags.json) {
      await callRoll();
      const answers = rows.map(({ engine, answer }) => ({ engine: engine.id, ...answer }));
      stdout.write(jsonLine(answers, 2));
    } else {
      const { showRollCall } = await import("../probe/view.js");
      await showRollCall(rows, callRoll());
    }
  } finally {
    await machine.close();
    interrupts.release();
  }
  const missed = targets.length > 0 && rows.some(({ answer }) => !answer?.reachable);
  return missed ? exitCodes.unreachable : exitCodes.ok;
}
