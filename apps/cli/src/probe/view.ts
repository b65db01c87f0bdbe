import { stdout } from "../output/channel.js";
import { hang, joinLines } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { type Row, rollCall, tally } from "./table.js";

/** Shows the rows filling in, at a terminal, until `answered` settles. Then prints them for good. */
export async function showRollCall(rows: readonly Row[], answered: Promise<unknown>): Promise<void> {
  const live = createLive(stdout, (spinner) => rollCall(rows, { ...stdout, spinner }));
  live.start();
  await answered.finally(() => live.stop());
  const footer = rows.length > 1 ? ["", ...hang("", tally(rows), stdout.columns).map(stdout.style.dim)] : [];
  stdout.write(joinLines([...rollCall(rows, stdout), ...footer]));
}
