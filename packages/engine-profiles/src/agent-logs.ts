import { open } from "node:fs/promises";
import type { Dialect } from "@rollcall/acp-client";

const tailBytes = 256 * 1024;

/** The end of a file that an agent appends to, or nothing if it cannot be opened. */
export async function readTail(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  if (!file) return undefined;
  try {
    const position = Math.max(0, (await file.stat()).size - tailBytes);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(tailBytes), position });
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}

/** Finds failed MCP servers in a log that all of an agent's processes share. `lines` has the groups `time` and `name`. */
export function failedServersIn(log: string, lines: RegExp): NonNullable<Dialect["findFailedServers"]> {
  return async ({ since }) =>
    [...((await readTail(log)) ?? "").matchAll(lines)].flatMap(({ groups: { time = "", name = "" } = {} }) =>
      Date.parse(time) >= since ? name : [],
    );
}
