import type { ToolCall } from "@rollcall/acp-client";
import { literal } from "../output/plain.js";
import { type Page, shortPath } from "./tool.js";

/** All that is known of what the call would do. Nothing is cut, since a person approves what they see. */
export function describeCall(call: ToolCall, page: Page): string[] {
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
