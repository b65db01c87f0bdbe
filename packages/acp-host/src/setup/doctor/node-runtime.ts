import { execFile } from "node:child_process";
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { type ResolvedExecutable, resolveExecutable } from "@rollcall/executable-resolver";
import type { Diagnosis } from "./diagnosis.js";

type NodeUse = NonNullable<Diagnosis["node"]>;

/** The Node that runs this executable. There is none for a native program, or where it cannot be asked. */
export async function findNode(executable: ResolvedExecutable, needs: string): Promise<NodeUse | undefined> {
  try {
    const command = await nodeCommand(executable);
    if (!command) return undefined;
    const { path, env } = resolveExecutable({ command, env: executable.env });
    const { stdout } = await promisify(execFile)(path, ["--version"], { env, timeout: 10_000 });
    return { path, version: stdout.trim().replace(/^v/, ""), needs };
  } catch {
    return undefined;
  }
}

export function isTooOld({ version, needs }: NodeUse): boolean {
  return version.localeCompare(needs, "en", { numeric: true }) < 0;
}

async function nodeCommand({ command }: ResolvedExecutable): Promise<string | undefined> {
  if (/^node(\.exe)?$/i.test(basename(command))) return command;
  const head = await text(createReadStream(command, { end: 8191 }));
  if (!head.startsWith("#!")) return undefined;
  // A #! line names Node by its path or through `env`, and pnpm's shell shims end in `exec node`.
  return (
    /^#!.*?(\/\S*\/node|\bnode)(?=\s)/.exec(head)?.[1] ?? (/\bexec node /.test(head) ? "node" : undefined)
  );
}
