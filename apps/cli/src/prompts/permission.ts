import type { PermissionDecision, PermissionRequest } from "@rollcall/acp-client";
import { stderr } from "../output/channel.js";
import { literal, plainLine } from "../output/plain.js";
import { describeCall } from "../render/describe-call.js";
import { describeChanges, type Page } from "../render/tool.js";
import { ask } from "./ask.js";
import type { Asking } from "./at-terminal.js";
import { chooseOrPress } from "./choose.js";

const firstLines = 40;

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

  async function askWith(limit: number): Promise<PermissionDecision> {
    const changes = describeChanges(call, page, limit);
    const choice = await ask(asking, [...describeCall(call, page), ...changes.lines, ...why], (options) =>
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
    return choice === "more" ? askWith(Number.POSITIVE_INFINITY) : (choice ?? "deny");
  }

  return askWith(firstLines);
}
