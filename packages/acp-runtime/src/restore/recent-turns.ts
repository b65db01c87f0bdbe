import { byteSizeOf } from "@rollcall/helpers";
import type { LogFile } from "../log/file.js";
import { toStoredTurn } from "../log/folder.js";
import { readLog } from "../log/read.js";
import { LogState } from "../log/state.js";
import { toEvent } from "../stream/to-event.js";
import type { ConversationEvent } from "../types/events.js";
import type { StoredEntry, StoredTurn } from "../types/stored.js";
import { type ConversationView, emptyView, reduceView, type TurnView } from "../view.js";

const batchBytes = 4 * 2 ** 20;
/** However long an entry is, a replay spends at least this much of its room on it. */
const shortestCut = 200;

export interface RecentTurns {
  turns: readonly StoredTurn[];
  /** How many older ones there are. */
  omitted: number;
}

/** The turns since the last `/clear`, as far back as a replay of `limit` characters can reach. Memory stays flat. */
export async function readRecentTurns(file: LogFile, limit: number): Promise<RecentTurns> {
  const state = new LogState();
  let view: ConversationView = emptyView;
  let batch: ConversationEvent[] = [];
  let bytes = 0;
  await readLog(file, (record, header) => {
    const event = toEvent(state, record, header);
    if (event.type === "thought" || event.type === "subagent") return;
    batch.push(event);
    bytes += byteSizeOf(event);
    if (bytes < batchBytes && event.type !== "cleared") return;
    view = reduceView(view, batch);
    view = { ...view, turns: event.type === "cleared" ? [] : withinReach(view.turns, limit) };
    [batch, bytes] = [[], 0];
  });
  const turns = reduceView(view, batch).turns.flatMap((turn) => toStoredTurn(turn, true));
  return { turns, omitted: state.turnCount - state.clearedTurns - turns.length };
}

/** The last turn may yet be replaced, so it does not count against those before it. */
function withinReach(turns: readonly TurnView[], limit: number): TurnView[] {
  const kept: TurnView[] = [];
  let room = limit;
  for (const turn of turns.toReversed()) {
    if (kept.length === 1) room = limit;
    if (room < 0) break;
    room -= Math.min(turn.prompt.length, shortestCut);
    const entries = turn.entries
      .toReversed()
      .filter((entry) => room >= 0 && (room -= sizeInReplay(entry)) > -limit);
    kept.push({ ...turn, entries: entries.reverse().map((entry) => withoutMiddle(entry, limit)) });
  }
  return kept.reverse();
}

function sizeInReplay(entry: StoredEntry): number {
  if (entry.type === "tool")
    return Math.min(entry.call.title.length + (entry.call.output?.length ?? 0), shortestCut);
  return entry.type === "text" ? Math.min(entry.text.length, shortestCut) : 0;
}

function withoutMiddle(entry: StoredEntry, limit: number): StoredEntry {
  // A slice would keep the whole of the old text alive.
  const cut = (text: string, side: number) =>
    text.length > 4 * side ? Buffer.from(`${text.slice(0, side)} … ${text.slice(-side)}`).toString() : text;
  if (entry.type === "text") return { ...entry, text: cut(entry.text, limit / 4) };
  if (entry.type !== "tool") return entry;
  const { output } = entry.call;
  return { ...entry, call: { ...entry.call, diffs: [], output: output && cut(output, 4000) } };
}
