import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { onTestFinished } from "vitest";

/** A folder with these files in it, which lasts as long as the test. */
export function scratch(files: Record<string, string | Buffer> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp-host-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export async function failureOf(work: Promise<unknown> | (() => unknown)): Promise<RollcallError> {
  try {
    await (typeof work === "function" ? work() : work);
  } catch (error) {
    if (error instanceof RollcallError) return error;
    throw error;
  }
  throw new Error("It did not fail");
}

/** For `expect.poll`, on a machine of any speed. */
export const patiently = { timeout: 45_000, interval: 25 };
