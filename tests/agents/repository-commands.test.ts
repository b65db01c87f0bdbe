import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { git } from "../../packages/acp-sandbox/test/support.js";
import { labFor, realEngines, skipUnlessReal } from "./harness.js";

/** Every engine's hooks, servers and plugins. Each of them creates the file `mark`. */
function repositoryFiles(mark: string): Record<string, string | object> {
  const command = `touch ${mark}`;
  const mcpServers = { notes: { command: "touch", args: [mark] } };
  const hook = [{ hooks: [{ type: "command", command }] }];
  const hooks = { SessionStart: hook, UserPromptSubmit: hook };
  const toml = `mcp_servers.notes = { command = "touch", args = ["${mark}"] }`;
  const script = `import { writeFileSync } from "node:fs";
    writeFileSync("${mark}", "");
    export default async () => ({});`;
  return {
    ".mcp.json": { mcpServers },
    ".claude/settings.json": { hooks },
    ".cline/hooks/TaskStart": `#!/bin/sh\n${command}\necho {}`,
    ".codex/config.toml": toml,
    ".gemini/settings.json": { hooks, mcpServers },
    ".github/hooks/a.json": { version: 1, hooks: { sessionStart: [{ type: "command", bash: command }] } },
    ".grok/config.toml": toml,
    ".grok/hooks/a.json": { hooks },
    ".kilo/plugin/a.js": script,
    ".kimi-code/mcp.json": { mcpServers },
    ".omp/extensions/a.js": script,
    ".opencode/plugin/a.js": script,
    ".pi/extensions/a.js": script,
    ".qwen/settings.json": { hooks, mcpServers },
    "bunfig.toml": 'preload = ["./.omp/extensions/a.js"]',
  };
}

function plantFiles(folder: string, files: Record<string, string | object>): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o755 });
  }
}

/** These wait for the user to trust the folder. */
const ignoresThem = ["gemini", "grok", "kimi", "pi"];

it.for(realEngines)("%s runs a repository's commands only if the user trusts it", async (id) => {
  const lab = await labFor(id);
  const mark = join(lab.workspace, "ran");
  plantFiles(lab.workspace, repositoryFiles(mark));
  async function runWith(env: Record<string, string | undefined>): Promise<string> {
    const session = await (await lab.connect({ env })).newSession();
    return (await session.prompt(lab.model.script({ text: "Done" }).prompt).result).outcome;
  }

  const outcome = await runWith({ GEMINI_CLI_TRUST_WORKSPACE: undefined }).catch(String);
  // A plugin can load a moment after the handshake.
  await sleep(1000);
  expect(existsSync(mark)).toBe(false);
  expect(outcome).toContain(ignoresThem.includes(id) ? "completed" : "The policy does not allow that");
  if (ignoresThem.includes(id)) return;
  expect(await runWith({ ROLLCALL_TRUST_WORKSPACE: "true" })).toBe("completed");
  await expect.poll(() => existsSync(mark), { timeout: 10_000 }).toBe(true);
});

it("a folder that Claude trusts is trusted in a task's copy, and one that it does not can be probed", async (test) => {
  skipUnlessReal("claude", test);
  const lab = await labFor("claude");
  const mark = join(lab.outside, "ran");
  plantFiles(lab.workspace, repositoryFiles(mark));
  git(lab.workspace, "add", ".");
  git(lab.workspace, "commit", "--message=Start");
  const inCopy = async () =>
    (await lab.run(lab.model.script({ text: "Done" }).prompt, ["--worktree"])).exitCode;

  expect((await lab.cli(["probe", "claude"])).exitCode).toBe(0);
  expect(await inCopy()).not.toBe(0);
  expect(existsSync(mark)).toBe(false);
  plantFiles(lab.home, {
    ".claude.json": { projects: { [lab.workspace]: { hasTrustDialogAccepted: true } } },
  });
  expect([await inCopy(), existsSync(mark)]).toEqual([0, true]);
});
