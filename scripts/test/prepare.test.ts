import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { root } from "../workspace/packages.js";
import { run } from "../workspace/tools.js";
import { workspaceWith } from "./workspace.js";

/** What the root's `prepare` asks of npx. */
function prepare(env: Record<string, string>): Promise<string> {
  const cwd = workspaceWith({
    "package.json": { packageManager: "pnpm@1.2.3" },
    npx: '#!/bin/sh\necho "$@"',
  });
  chmodSync(join(cwd, "npx"), 0o755);
  const PATH = [cwd, process.env.PATH].join(delimiter);
  return run(process.execPath, [join(root, "scripts/release/prepare.mjs")], { cwd, env: { PATH, ...env } });
}

describe.skipIf(process.platform === "win32")("with a shell script for npx", () => {
  test("builds with the pinned pnpm when npm installs the repository", async () => {
    expect(await prepare({ npm_config_user_agent: "npm/11.0.0" })).toBe(
      "-y pnpm@1.2.3 install --frozen-lockfile\n-y pnpm@1.2.3 build --filter=@rollcall/cli",
    );
  });

  test("does nothing under pnpm, or within itself", async () => {
    expect(await prepare({ npm_config_user_agent: "pnpm/12.30.1 npm/?" })).toBe("");
    expect(await prepare({ npm_config_user_agent: "npm/11.0.0", ROLLCALL_PREPARING: "1" })).toBe("");
  });
});
