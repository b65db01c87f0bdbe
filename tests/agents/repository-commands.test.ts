import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { labFor, realEngines } from "./harness.js";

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

/** These wait for the user to trust the folder. */
const ignoresThem = ["gemini", "grok", "kimi", "pi"];

it.for(realEngines)("%s runs a repository's commands only if the user trusts it", async (id) => {
  const lab = await labFor(id);
  const mark = join(lab.workspace, "ran");
  for (const [name, content] of Object.entries(repositoryFiles(mark))) {
    const path = join(lab.workspace, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o755 });
  }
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
