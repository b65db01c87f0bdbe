import { text } from "node:stream/consumers";
import type { RollcallError, Sandbox } from "@rollcall/acp-client";
import type { ChildHandle } from "@rollcall/acp-transport";
import { onTestFinished } from "vitest";
import { type ConfineOptions, confine } from "../src/index.js";
import { type Folders, makeFolders } from "./support.js";

export interface Inside {
  sandbox: Sandbox;
  notices: string[];
  failures: RollcallError[];
  spawn(this: void, line: string): Promise<ChildHandle>;
  run(this: void, line: string): Promise<{ code: number | null; output: string }>;
}

/** Starts a sandbox in the workspace, with the throwaway home. */
export async function start(folders: Folders, options: ConfineOptions = {}): Promise<Inside> {
  const { cwd = folders.workspace } = options;
  const env = { PATH: process.env.PATH ?? "", HOME: folders.home };
  const notices: string[] = [];
  const failures: RollcallError[] = [];
  const sandbox = await confine({ cwd, env, ...options }).start({
    onNotice: (notice) => notices.push(notice.text),
    onFailure: (error) => failures.push(error),
  });
  const spawn = async (command: string) =>
    sandbox.spawn({ command, args: [], shell: true, cwd, env, purpose: "terminal" });
  async function run(line: string) {
    const child = await spawn(`exec 2>&1; ${line}`);
    const [output, { code }] = await Promise.all([text(child.stdout), child.exited]);
    await child.terminate({ graceMs: 0 });
    return { code, output };
  }
  return { sandbox, notices, failures, spawn, run };
}

export function freshFolders(): Folders {
  const folders = makeFolders();
  onTestFinished(folders.remove);
  return folders;
}
