// Makes the profile that macOS would be given, on any system, and reads it as data.
import { mkdirSync } from "node:fs";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { splitWords } from "@rollcall/acp-client/internal";
import { vi } from "vitest";
import type { ConfineOptions } from "../src/index.js";
import { planSandbox, type Setup } from "../src/plan/plan.js";
import { Search } from "../src/search.js";
import { runtimeConfig } from "../src/supervisor/runtime-config.js";
import { programsFolder, startFolderIn } from "../src/supervisor-process.js";

type Expression = string | Expression[];

export interface Seatbelt {
  text: string;
  setup: Setup;
  /** Whether the profile allows an operation, such as `file-read-data`, on a file. */
  allows(this: void, operation: string, path: string): boolean;
}

export async function asMacOs<T>(action: () => Promise<T>): Promise<T> {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  return action().finally(() => platform.mockRestore());
}

/** `folder` stands for the sandbox's private folder. */
export function seatbeltOf(options: ConfineOptions, folder: string): Promise<Seatbelt> {
  for (const path of [`${folder}/tmp`, startFolderIn(folder)]) mkdirSync(path, { recursive: true });
  return asMacOs(async () => {
    const { plan, setup } = await planSandbox(options, { folder, programs: programsFolder });
    const config = runtimeConfig(plan, await new Search(plan.protection).run());
    const cwd = vi.spyOn(process, "cwd").mockReturnValue(startFolderIn(folder));
    SandboxManager.updateConfig(config);
    const line = await SandboxManager.wrapWithSandbox("true").finally(() => cwd.mockRestore());
    const words = splitWords(line)?.words ?? [];
    const text = words[words.indexOf("-p") + 1] ?? "";
    const rules = parse(text);
    return { text, setup, allows: (operation, path) => decide(rules, operation, path) };
  });
}

function parse(profile: string): Expression[] {
  const stack: Expression[][] = [[]];
  for (const [token] of profile.matchAll(/;.*|#?"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/g)) {
    if (token === "(") stack.push([]);
    else if (token === ")") stack.at(-2)?.push(stack.pop() ?? []);
    else if (token.startsWith('"')) stack.at(-1)?.push(JSON.parse(token) as string);
    else if (!token.startsWith(";")) stack.at(-1)?.push(token.replace(/^#"|"$/g, ""));
  }
  return stack[0] ?? [];
}

/** The last rule that matches decides. Rules that name the operation itself come before those with a wildcard. */
function decide(rules: readonly Expression[], operation: string, path: string): boolean {
  for (const name of [operation, operation.replace(/-\w+$/, "*")]) {
    const rule = rules.findLast((each) => {
      if (!Array.isArray(each) || !each.includes(name)) return false;
      const filters = each.filter((part) => Array.isArray(part) && part[0] !== "with");
      return filters.length === 0 || filters.some((filter) => matches(filter, path));
    });
    if (rule) return rule[0] === "allow";
  }
  return false;
}

function matches([kind, ...parts]: Expression, path: string): boolean {
  const value = String(parts[0]);
  if (kind === "literal") return path === value;
  if (kind === "subpath") return path === value || path.startsWith(`${value}/`);
  if (kind === "regex") return new RegExp(value).test(path);
  if (kind === "require-all") return parts.every((part) => matches(part, path));
  if (kind === "require-not") return !parts.some((part) => matches(part, path));
  if (kind === "vnode-type") return false;
  throw new Error(`The profile has a filter that this reader does not know: ${String(kind)}`);
}
