import { homedir } from "node:os";
import { sep } from "node:path";
import type { ConversationSummary, UnreadableConversation } from "@rollcall/acp-runtime";
import { stdout } from "../output/channel.js";
import { clip, pad, plural, width } from "../output/layout.js";
import { plainLine } from "../output/plain.js";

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
      ? { cells: [bold(each.name), red("unreadable"), "", "", "", ""], last: each.error.message }
      : {
          cells: [
            bold(each.name),
            engineOf(each),
            each.state ?? "",
            plural(each.turnCount, "turn"),
            dim(ago(each.updatedAt)),
            dim(folderOf(each)),
          ],
          last: each.title,
        },
  );
  const widths = [0, 1, 2, 3, 4, 5].map((index) =>
    Math.max(...rows.map(({ cells }) => width(cells[index] ?? ""))),
  );
  return rows.map(({ cells, last }) => {
    const start = cells.map((cell, index) => pad(cell, widths[index] ?? 0)).join("  ");
    return `${start}  ${clip(plainLine(last), stdout.columns - width(start) - 2)}`;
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

function ago(time: string): string {
  const elapsed = Date.now() - Date.parse(time);
  const [unit, ms] = units.find(([, size]) => elapsed >= size) ?? [];
  return unit && ms ? `${plural(Math.floor(elapsed / ms), unit)} ago` : "just now";
}
