import { openBatches, type ReportOptions, renderReport } from "@rollcall/acp-task";
import { readSetup } from "../launch/setup.js";
import { masker, stdout } from "../output/channel.js";
import { exitCodes, usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { type QueueFlags, withQueue } from "../task/queue.js";

type ReportFlags = Pick<ReportOptions, "format"> & QueueFlags;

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
