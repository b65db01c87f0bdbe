import { homedir } from "node:os";
import { sep } from "node:path";
import type { SessionSummary } from "@rollcall/acp-client";
import type { ConversationSummary, UnreadableConversation } from "@rollcall/acp-runtime";
import { stdout } from "../output/channel.js";
import { hang, pad, plural, width } from "../output/layout.js";
import { plainLine } from "../output/plain.js";

import { describeCost } from "../render/summary.js";

const leastRoom = 24;
const units = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function conversationTable(
  listed: readonly (ConversationSummary | UnreadableConversation)[],
): string[] {
  const { bold, dim, red } = stdout.style;
  const rows = listed.map((each) =>
    "error" in each
      ? { cells: [bold(each.name), red("unreadable"), "", "", "", "", ""], last: each.error.message }
      : {
          cells: [
            bold(each.name),
            engineOf(each),
            each.state ?? "",
            plural(each.turnCount, "turn"),
            each.cost ? describeCost(each.cost) : "",
            dim(ago(each.updatedAt)),
            dim(folderOf(each)),
          ],
          last: each.title,
        },
  );
  return align(rows);
}

export function nativeSessionTable(listed: readonly SessionSummary[]): string[] {
  const { bold, dim } = stdout.style;
  return align(
    listed.map(({ id, updatedAt, title = "" }) => ({
      cells: [bold(plainLine(id)), dim(updatedAt ? ago(updatedAt) : "")],
      last: title.slice(0, 160),
    })),
  );
}

/** The last cell wraps at words. It goes below its row where the others leave it little room. */
export function align(rows: readonly { cells: readonly string[]; last: string }[]): string[] {
  const widths = (rows[0]?.cells ?? []).map((_, index) =>
    rows.reduce((most, { cells }) => Math.max(most, width(cells[index] ?? "")), 0),
  );
  return rows.flatMap(({ cells, last }) => {
    const start = cells.map((cell, index) => (widths[index] ? `${pad(cell, widths[index])}  ` : "")).join("");
    if (stdout.columns - width(start) >= leastRoom) return hang(start, plainLine(last), stdout.columns);
    return [
      ...hang("", start.trimEnd(), stdout.columns),
      ...(last ? hang("  ", plainLine(last), stdout.columns) : []),
    ];
  });
}

export function engineOf({ engine, host }: ConversationSummary): string {
  return plainLine(host === undefined ? engine : `${engine} on ${host}`);
}

/** On a narrow terminal a long path keeps its end, which tells folders apart. */
function folderOf({ cwd, host }: ConversationSummary): string {
  const home = homedir();
  const path = plainLine(
    host === undefined && `${cwd}${sep}`.startsWith(`${home}${sep}`) ? `~${cwd.slice(home.length)}` : cwd,
  );
  const room = Math.floor(stdout.columns / 4);
  return path.length > room ? `…${path.slice(1 - room)}` : path;
}

export function ago(time: string): string {
  const elapsed = Date.now() - Date.parse(time);
  const [unit, ms] = units.find(([, size]) => elapsed >= size) ?? [];
  return unit && ms ? `${plural(Math.floor(elapsed / ms), unit)} ago` : "just now";
}
