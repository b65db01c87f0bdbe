import { resolve } from "node:path";
import type { Approve, ToolCall } from "../../src/index.js";
import { absolutePath } from "../../src/permissions/paths.js";
import { judge } from "../../src/permissions/policy.js";
import { ProtectedPaths } from "../../src/permissions/protected-paths.js";
import { rulesOf } from "../../src/permissions/rules.js";
import type { Scope, Verdict } from "../../src/permissions/types.js";

export const run = (command: string, more: Partial<ToolCall> = {}) => ({ kind: "execute", command, ...more });
export const edit = (...paths: string[]) => ({ kind: "edit", paths });

export function verdictOn(
  approve: Approve,
  fields: Partial<ToolCall>,
  root = resolve("/workspace"),
  scope: Partial<Scope> = {},
): Promise<Verdict> {
  const paths = (fields.paths ?? []).map((path) => absolutePath(path, root));
  const call = { id: "t", title: "", kind: "other", status: "pending", diffs: [], ...fields, paths };
  return judge(rulesOf(approve), call, {
    roots: [root],
    protectedPaths: new ProtectedPaths([root]),
    ...scope,
  });
}

export async function decide(...given: Parameters<typeof verdictOn>): Promise<string> {
  return (await verdictOn(...given)).decision;
}
