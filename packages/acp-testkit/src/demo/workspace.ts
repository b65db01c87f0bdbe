import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";

const sampleBytes = 2048;

/** The start of a file that describes the project. Only such files are read, since others can hold secrets. */
export function sampleWorkspace(cwd: string): { name: string; path: string; text: string } | undefined {
  try {
    const names = readdirSync(cwd, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => entry.name);
    const name = [/^readme/i, /\.md$/i, /^package\.json$/]
      .map((pattern) => names.find((candidate) => pattern.test(candidate)))
      .find(Boolean);
    if (name === undefined) return undefined;
    const path = join(cwd, name);
    const sample = Buffer.alloc(sampleBytes);
    const descriptor = openSync(path, "r");
    const length = readSync(descriptor, sample);
    closeSync(descriptor);
    return { name, path, text: new TextDecoder().decode(sample.subarray(0, length), { stream: true }) };
  } catch {
    return undefined;
  }
}
