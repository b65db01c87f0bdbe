import { stdout } from "../output/channel.js";
import { hang, joinLines } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { type Row, rollCall, tally } from "./table.js";

const legend = "These are the agents' own claims (✓ yes, · no). rollcall verify tests them.";

/** Shows the rows filling in, at a terminal, until `answered` settles. Then prints them for good. */
export async function showRollCall(
  rows: readonly Row[],
  answered: Promise<unknown>,
  { brief }: { brief: boolean },
): Promise<void> {
  const live = createLive(stdout, (spinner) => rollCall(rows, { ...stdout, spinner, brief }));
  live.start();
  await answered.finally(() => live.stop());
  const notes = [
    ...(rows.length > 1 ? [tally(rows)] : []),
    ...(rows.some(({ answer }) => answer?.reachable) ? [legend] : []),
  ];
  const footer = notes.flatMap((note) => hang("", note, stdout.columns).map(stdout.style.dim));
  stdout.write(
    joinLines([...rollCall(rows, { ...stdout, brief }), ...(footer.length > 0 ? ["", ...footer] : [])]),
  );
}
