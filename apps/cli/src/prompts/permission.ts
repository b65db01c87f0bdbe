import type { PermissionDecision, PermissionRequest } from "@rollcall/acp-client";
import { stderr } from "../output/channel.js";
import { literal, plainLine } from "../output/plain.js";
import { describeCall, describeChanges, type Page } from "../render/tool.js";
import { type Asking, ask, chooseOrPress } from "./ask.js";
import { rowsLeft, showInPager } from "./programs.js";

const firstLines = 40;
/** The question, its choices and the lines around them. */
const promptRows = 10;

const questions: Readonly<Record<string, string>> = {
  execute: "Run this command?",
  edit: "Make this edit?",
  delete: "Delete this?",
  move: "Move this?",
  read: "Read this?",
  fetch: "Fetch this?",
};

export async function askPermission(request: PermissionRequest, asking: Asking): Promise<PermissionDecision> {
  const page: Page = { style: stderr.style, columns: stderr.columns, cwd: asking.cwd };
  const { call, canAlways, alwaysRules = [], reason } = request;
  const rules = literal(alwaysRules.join(", ")).replaceAll("\n", "\\n");
  const always = { value: "always" as const, label: `Always allow ${rules}`.trim() };
  // The plainest reason needs no line.
  const why =
    reason && reason !== "no rule allows it"
      ? [page.style.dim(`Asked because ${plainLine(reason.replace("no rule allows it, because ", ""))}`)]
      : [];

  const about = describeCall(call, page);

  /** The most lines of each file that leave the file's name on the screen. */
  function fittingLimit(limit: number): number {
    const { lines } = describeChanges(call, page, limit);
    const over = promptRows - rowsLeft([...about, ...lines, ...why], page.columns - 3);
    if (over <= 0 || limit === 0) return limit;
    return fittingLimit(Math.max(limit - Math.ceil(over / call.diffs.length), Math.floor(limit / 2)));
  }

  async function askWith(limit: number): Promise<PermissionDecision> {
    const changes = describeChanges(call, page, limit);
    const choice = await ask(asking, [...about, ...changes.lines, ...why], (options) =>
      chooseOrPress<PermissionDecision | "more">(
        !call.mcp && Object.hasOwn(questions, call.kind) ? String(questions[call.kind]) : "Allow this?",
        [
          { value: "allow", label: "Allow once", key: "y" },
          ...(canAlways ? [always] : []),
          ...(changes.cut ? [{ value: "more" as const, label: "Show the whole change" }] : []),
          { value: "deny", label: "Deny", key: "n" },
        ],
        options,
      ),
    );
    if (choice !== "more") return choice ?? "deny";
    const whole = [...about, ...describeChanges(call, page, Number.POSITIVE_INFINITY).lines];
    return askWith((await showInPager(whole)) ? limit : Number.POSITIVE_INFINITY);
  }

  return askWith(fittingLimit(firstLines));
}
