import { createReadStream } from "node:fs";
import { open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { AgentEvent, Dialect } from "@rollcall/acp-client";
import { parseJson } from "@rollcall/helpers";

const tailBytes = 256 * 1024;
const pollMs = 500;

/** The paths of a folder's entries, or none if it cannot be read. */
export async function pathsIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}

/** The end of a file that an agent appends to, or nothing if it cannot be opened. */
export async function readTail(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  if (!file) return undefined;
  try {
    const position = Math.max(0, (await file.stat()).size - tailBytes);
    const read = await file.read({ buffer: Buffer.allocUnsafe(tailBytes), position });
    return read.buffer.toString("utf8", 0, read.bytesRead);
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

/**
 * Passes on each line of JSON that is added to these files from now on, also to one that appears later.
 * What leads the JSON in a line, such as the time, is left out.
 * Resolves with a function that reads the rest and stops.
 */
export async function followRecords(
  listFiles: () => Promise<readonly string[]>,
  onRecord: (record: unknown) => void,
): Promise<() => Promise<void>> {
  const offsets = new Map<string, number>();
  for (const path of await listFiles()) offsets.set(path, await sizeOf(path));

  async function readAdded(): Promise<void> {
    for (const path of await listFiles()) {
      const [start, size] = [offsets.get(path) ?? 0, await sizeOf(path)];
      if (size <= start) continue;
      const added = await buffer(createReadStream(path, { start, end: size - 1 })).catch(() => Buffer.of());
      // The last line may be half written.
      const whole = added.lastIndexOf("\n") + 1;
      offsets.set(path, start + whole);
      for (const line of added.toString("utf8", 0, whole).split("\n"))
        if (line.includes("{")) onRecord(parseJson(line.slice(line.indexOf("{"))));
    }
  }

  let reading = Promise.resolve();
  const readNext = () => (reading = reading.then(readAdded));
  const timer = setInterval(() => void readNext(), pollMs).unref();
  return () => {
    clearInterval(timer);
    return readNext();
  };
}

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}

/** For an engine that tells a client nothing while it waits to ask its provider again. */
export function retryNotice(retry: { attempt?: number; waitMs?: number; cause?: string }): AgentEvent {
  const { attempt = 1, waitMs = 0, cause = "The request to the model failed" } = retry;
  const text = `Retry ${attempt} in ${Math.max(1, Math.round(waitMs / 1000))} s: ${cause}`;
  return { type: "notice", level: "warning", text };
}
