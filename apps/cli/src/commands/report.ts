import { openBatches, type ReportOptions, renderReport } from "@rollcall/acp-task";
import { readSetup } from "../launch/setup.js";
import { stdout } from "../output/channel.js";
import { masker } from "../output/secret.js";
import { usageError } from "../program/errors.js";
import { exitCodes } from "../program/exit-codes.js";
import type { Invocation } from "../program/types.js";
import type { QueueFlags } from "../queue/flags.js";
import { withQueue } from "../queue/open.js";

type ReportFlags = Pick<ReportOptions, "format"> & QueueFlags & { json?: boolean };

export async function report({ operands: [given], flags }: Invocation<ReportFlags>): Promise<number> {
  const { json, format = json ? "json" : "table" } = flags;
  if (json && format !== "json") throw usageError(`Give either --json or --format ${format}`);
  const setup = await readSetup(flags);
  await withQueue(flags, { setup }, async (queue) => {
    const store = queue?.batches ?? openBatches(setup);
    const name = given ?? (await store.list())[0];
    if (name === undefined) throw usageError("There is no batch yet", "rollcall batch begins one.");
    stdout.write(await renderReport(store, name, { format, columns: stdout.columns, masker }));
  });
  return exitCodes.ok;
}
