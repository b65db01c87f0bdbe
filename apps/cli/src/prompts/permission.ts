import { select } from "@clack/prompts";
import type { PermissionDecision, PermissionRequest, ToolCall } from "@rollcall/acp-client";
import { stderr } from "../output/channel.js";
import { literal, plainLine } from "../output/plain.js";
import { describeChanges, type Page, shortPath } from "../render/tool.js";
import { ask } from "./ask.js";
import type { Asking } from "./at-terminal.js";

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
      select<PermissionDecision | "more">({
        ...options,
        message:
          !call.mcp && Object.hasOwn(questions, call.kind) ? String(questions[call.kind]) : "Allow this?",
        options: [
          { value: "allow", label: "Allow once" },
          ...(canAlways ? [always] : []),
          ...(changes.cut ? [{ value: "more" as const, label: "Show the whole change" }] : []),
          { value: "deny", label: "Deny" },
        ],
      }),
    );
    return choice === "more" ? askWith(Number.POSITIVE_INFINITY) : (choice ?? "deny");
  }

  return askWith(firstLines);
}

/** All that is known of what the call would do. Nothing is cut, since a person approves what they see. */
function describeCall(call: ToolCall, page: Page): string[] {
  const { name, kind, command, cwd, env = {}, mcp, paths, diffs } = call;
  const title = mcp ? `The tool ${mcp.tool} of the MCP server ${mcp.server || "(not named)"}` : call.title;
  const input = mcp ? mcp.input : call.input;
  const { bold, cyan, dim } = page.style;
  const lines = (text: string) => literal(text).split("\n");
  const heading =
    command !== undefined && title.includes(command) ? [] : lines(title || name || kind).map(bold);
  const files = new Set([...paths, ...diffs.map(({ path }) => path)].map((path) => shortPath(path, page)));
  const unexplained = command === undefined && diffs.length === 0 && input !== undefined;
  return [
    ...heading,
    ...(command === undefined ? [] : lines(`$ ${command}`).map(cyan)),
    ...(cwd === undefined ? [] : [cyan(`in ${shortPath(cwd, page)}`)]),
    ...Object.entries(env).flatMap(([variable, value]) => lines(`with ${variable}=${value}`).map(cyan)),
    ...[...files].filter((path) => !title.endsWith(` ${path}`)).map(cyan),
    ...(unexplained ? lines(JSON.stringify(input, undefined, 2)).map(dim) : []),
  ];
}
