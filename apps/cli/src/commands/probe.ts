import { setMaxListeners } from "node:events";
import { type EngineFlags, engineOptions } from "../launch/engine-options.js";
import { openMachine } from "../launch/machine.js";
import { readSetup } from "../launch/setup.js";
import { commandEngine, namedEngine } from "../launch/target.js";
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
  const remote = flags.host !== undefined;
  const named = [...new Set([...new Set(operands)].map((id) => namedEngine(setup, id, remote)))];
  const targets = argv.length > 0 ? [...named, commandEngine({ argv, remote })] : named;
  const timeouts = flags.timeout === undefined ? {} : { initializeMs: flags.timeout * 1000 };

  const interrupts = watchInterrupts();
  const signal = interrupts.cancel;
  setMaxListeners(0, signal);
  const machine = await openMachine(setup, flags.host, interrupts);
  const called = targets.length > 0 ? targets : (machine.engines ?? setup.engines);
  const rows: Row[] = called.map((engine) => ({ engine }));

  async function callRoll() {
    const asked = rows.map(async (row) => {
      const options = { ...engineOptions(row.engine, flags, setup), timeouts, signal };
      row.answer = await machine.probe(row.engine, options);
    });
    await Promise.all(asked).finally(() => signal.throwIfAborted());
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
