import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder, which lasts as long as the test. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp-bridge-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** For `expect.poll`, on a machine of any speed. */
export const patiently = { timeout: 45_000, interval: 25 };
