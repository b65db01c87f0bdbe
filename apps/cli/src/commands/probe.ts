import type { SessionPlan } from "@rollcall/acp-host/setup";
import { type EngineFlags, toSpec } from "../launch/flags.js";
import { withEachEngine } from "../launch/host.js";
import { namedTargets, readSetup } from "../launch/setup.js";
import { jsonLine, stdout } from "../output/channel.js";
import type { Row } from "../probe/view.js";
import { exitCodes } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";

export async function probe(invocation: Invocation<EngineFlags>): Promise<number> {
  const { flags } = invocation;
  const setup = await readSetup(flags);
  const targets = namedTargets(setup, invocation, flags.host);
  const timeouts = flags.timeout === undefined ? {} : { initializeMs: flags.timeout * 1000 };
  const rows = await withEachEngine(setup, targets, { ...toSpec(flags), timeouts }, async (host, plans) => {
    const rows: (Row & SessionPlan)[] = plans;
    const answered = Promise.all(
      rows.map(async (row) => {
        row.answer = await host.probe(row.engine, row.engineOptions);
        row.engineOptions.signal?.throwIfAborted();
      }),
    );
    // An interruption may come while the view is still loading.
    answered.catch(() => {});
    await (flags.json
      ? answered
      : (await import("../probe/view.js")).showRollCall(rows, answered, { brief: targets.length === 0 }));
    return rows;
  });
  if (flags.json)
    stdout.write(
      jsonLine(
        rows.map(({ engine, answer }) => ({ engine: engine.id, ...answer })),
        2,
      ),
    );
  const missed = targets.length > 0 && rows.some(({ answer }) => !answer?.reachable);
  return missed ? exitCodes.unreachable : exitCodes.ok;
}
