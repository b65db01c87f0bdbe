import { setMaxListeners } from "node:events";
import { planSession } from "@rollcall/acp-host/setup";
import { type EngineFlags, toRequest } from "../launch/flags.js";
import { enginesOn, reachHost } from "../launch/host.js";
import { readSetup } from "../launch/setup.js";
import { namedTargets } from "../launch/target.js";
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

export async function probe(invocation: Invocation<ProbeFlags>): Promise<number> {
  const { flags } = invocation;
  const setup = await readSetup(flags);
  const targets = namedTargets(setup, invocation, flags.host);
  const timeouts = flags.timeout === undefined ? {} : { initializeMs: flags.timeout * 1000 };

  const interrupts = watchInterrupts();
  const signal = interrupts.cancel;
  setMaxListeners(0, signal);
  const host = await reachHost(setup, flags.host, interrupts);
  const called = targets.length > 0 ? targets : enginesOn(setup, host, flags.host);
  const rows: Row[] = called.map((engine) => ({ engine }));

  async function callRoll() {
    const asked = rows.map(async (row) => {
      const plan = await planSession(setup, { ...toRequest(flags), engine: row.engine, timeouts, signal });
      row.answer = await host.probe(plan.engine, plan.engineOptions);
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
    await host.close();
    interrupts.release();
  }
  const missed = targets.length > 0 && rows.some(({ answer }) => !answer?.reachable);
  return missed ? exitCodes.unreachable : exitCodes.ok;
}
