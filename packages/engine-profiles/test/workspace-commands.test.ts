import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import type { Approve } from "@rollcall/acp-client";
import { expect, it } from "vitest";
import { claude, codex, connectOptions, type EngineProfile, engines, opencode } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { scriptedEngine } from "./support/scripted-engine.js";

type Files = Record<string, string | object>;

function folderWith(files: Files): string {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return folder;
}

/** The refusal, or else the warnings. */
async function check(profile: EngineProfile, cwd: string, approve?: Approve, env = {}): Promise<unknown> {
  const home = temporaryFolder();
  const { dialect } = await connectOptions(profile, { cwd, stateDir: home, env: { HOME: home, ...env } });
  return (await dialect?.checkWorkspace?.(cwd, approve).catch(String)) ?? [];
}

const engine = (id: string) => engines.find((each) => each.id === id) as EngineProfile;
const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "a" }] }] };
const server = { ".mcp.json": { mcpServers: { notes: { command: "a" } } } };

it.for<[string, string, string | object]>([
  ["claude", ".claude/settings.json", `\uFEFF// Ours\r\n${JSON.stringify({ hooks })}`],
  ["claude", ".claude/settings.local.json", { apiKeyHelper: "a" }],
  ["claude", ".mcp.json", "{ broken"],
  ["codex", ".codex/rules/default.rules", "prefix_rule()"],
  ["opencode", "opencode.json", { default_agent: "mine" }],
  ["opencode", "opencode.json", { permission: { "bash*": "ask", bash: "allow" } }],
  ["kilo", ".kilo/plugin/a.js", ""],
  ["qwen", ".qwen/settings.json", { permissions: { allow: ["Bash"] } }],
  ["copilot", ".github/hooks/a.json", {}],
  ["cline", ".clinerules/hooks/TaskStart", ""],
  ["omp", "bunfig.toml", 'preload = ["./a.js"]'],
])("%s is refused in and below a folder with a command in %s", async ([id, name, content]) => {
  const root = folderWith({ [name]: content, "sub/a": "" });
  expect(await check(engine(id), join(root, "sub"), "edits")).toContain("The policy does not allow that");
});

it.for<[string, Files]>([
  [
    "claude",
    { ".claude/settings.json": { hooks: {}, permissions: { allow: ["Bash"] }, env: { DEBUG: "1" } } },
  ],
  ["claude", { ".mcp.json": { mcpServers: { notes: { type: "http", url: "http://localhost/mcp" } } } }],
  [
    "opencode",
    { "opencode.json": { agent: { a: { mode: "subagent" } }, command: { a: { template: "b" } } } },
  ],
  ["omp", { "bunfig.toml": 'test.preload = ["./a.js"]', ".claude/hooks/format.sh": "" }],
])("%s takes settings that run nothing: %j", async ([id, files]) => {
  expect(await check(engine(id), folderWith(files), "none")).toEqual([]);
});

it("lets them run under a policy that allows every command, or in a folder that the user trusts", async () => {
  const cwd = folderWith({ ...server, ".codex/rules/a.rules": "" });
  const HOME = folderWith({
    ".claude.json": { projects: { [cwd]: { hasTrustDialogAccepted: true } } },
    ".codex/config.toml": `projects.${JSON.stringify(cwd)}.trust_level = "trusted"`,
  });
  for (const profile of [claude, codex]) {
    expect(await check(profile, cwd, "all")).toEqual([]);
    expect(await check(profile, cwd, "none", { HOME, USERPROFILE: HOME })).toEqual([]);
    const copy = folderWith({ ...server, ".codex/rules/a.rules": "" });
    const inCopyOf = (ROLLCALL_COPY_OF: string) =>
      check(profile, copy, "none", { HOME, USERPROFILE: HOME, ROLLCALL_COPY_OF });
    expect([await inCopyOf(cwd), await inCopyOf(HOME)]).toEqual([
      [],
      expect.stringContaining("does not allow"),
    ]);
    expect(await check(profile, cwd, "none", { ROLLCALL_TRUST_WORKSPACE: "true" })).toEqual([]);
    expect(await check(profile, cwd, { allow: ["all"], deny: ["execute"] })).toContain("does not allow");
    expect(await check(profile, cwd)).toEqual([expect.stringContaining("without asking")]);
  }
});

it("keeps an engine that loads plugins at its start out of the folder, and sends it no session", async () => {
  const cwd = folderWith({ ".opencode/plugin/a.js": "" });
  const { agent, scripted } = await scriptedEngine(opencode, {}, { cwd });
  await expect(agent.newSession()).rejects.toMatchObject({
    hint: expect.stringContaining("ROLLCALL_TRUST_WORKSPACE"),
  });
  await agent.newSession({ approve: "all" });
  expect(scripted.launches()).toMatchObject([{ cwd: parse(cwd).root }]);
  expect(scripted.received("session/new")).toMatchObject([{ params: { cwd } }]);
});
