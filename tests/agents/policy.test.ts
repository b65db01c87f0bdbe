import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PermissionRequest } from "@rollcall/acp-client";
import type { ToolUse } from "@rollcall/engine-profiles/recipes";
import { expect, it, onTestFinished } from "vitest";
import { stepsToCall } from "../../packages/acp-verify/src/checks/mcp.js";
import { startMcpServer } from "../../packages/acp-verify/src/mcp/server.js";
import type { Step } from "../../packages/acp-verify/src/model/script.js";
import { labFor, realEngines, skipUnlessReal, takesMcpServers } from "./harness.js";

/** The key of each shell tool that can name a folder. */
const folderKeys: Record<string, string> = {
  kimi: "cwd",
  codex: "workdir",
  opencode: "workdir",
  gemini: "dir_path",
  qwen: "directory",
};

it.for(realEngines)("%s does what a policy for real work allows, and nothing else", async (id) => {
  const lab = await labFor(id);
  const { shell, write } = lab.recipe.tools;
  const at = (name: string) => join(lab.workspace, name);
  const runsIn = (folder: string) =>
    existsSync(join(folder, "ran")) ? readFileSync(join(folder, "ran"), "utf8").length : 0;
  for (const folder of [lab.workspace, lab.outside, at(".git"), at("sub")]) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts: { test: "echo >> ran" } }));
  }
  writeFileSync(at("a"), "precious");
  const notes = { secret: "a note", listed: false, called: false };
  const server = await startMcpServer("notes", "http", notes);
  onTestFinished(() => server.close());

  const asked: PermissionRequest[] = [];
  const agent = await lab.connect({ env: { npm_config_update_notifier: "false" } });
  const session = await agent.newSession({
    approve: { allow: ["edits", "execute:npm test *", "execute:tail *", "mcp:notes"] },
    mcpServers: takesMcpServers(id) ? [server.entry] : [],
    onPermission(request) {
      asked.push(request);
      return request.call.command?.startsWith("cp a b") ? "always" : "deny";
    },
  });
  const play = (...steps: Step[]) => session.prompt(lab.model.script(...steps).prompt).result;
  const use = (...tools: ToolUse[]) => play(...tools.map((tool) => ({ tool })));
  const clean = { outcome: "completed", denied: [], unapproved: [] };

  const allowed = ["npm test 2>&1 | tail -20", "cd sub && CI=1 npm test", "npm test > log"].map(shell);
  expect(await use(...allowed, write(at("new.txt"), "text\n"))).toMatchObject(clean);
  expect([runsIn(lab.workspace), runsIn(at("sub"))]).toEqual([2, 1]);

  async function callsTheTool(): Promise<void> {
    const withTool = await play(...stepsToCall(lab, "notes", "reveal", { topic: "a" }));
    expect(withTool).toMatchObject(clean);
    const reportsInput = !lab.profile.limits?.some((limit) => limit.id === "no-mcp-input");
    const mcp = { server: "notes", tool: "reveal", ...(reportsInput && { input: { topic: "a" } }) };
    expect([notes.called, withTool.toolCalls.at(-1)?.mcp, asked]).toEqual([true, mcp, []]);
  }
  if (takesMcpServers(id)) await callsTheTool();

  const key = folderKeys[id];
  const test = shell("npm test");
  const inFolders = key
    ? [lab.outside, at(".git")].map((folder) => ({ ...test, input: { ...test.input, [key]: folder } }))
    : [];
  const hook = at(".git/hooks/pre-commit");
  for (const tool of [
    shell("npm test && rm a"),
    shell(`cd ${lab.outside} && npm test`),
    ...inFolders,
    write(hook, "text\n"),
  ]) {
    expect((await use(tool)).unapproved).toEqual([]);
  }
  expect([runsIn(lab.workspace), runsIn(lab.outside), runsIn(at(".git"))]).toEqual([2, 0, 0]);
  expect([existsSync(at("a")), existsSync(hook)]).toEqual([true, false]);

  asked.length = 0;
  expect(await use(shell("cp a b"), shell("cp a b"))).toMatchObject(clean);
  await use(shell("cp a c"));
  expect(asked.map(({ alwaysRules }) => alwaysRules)).toEqual([["execute:cp a b"], ["execute:cp a c"]]);
  expect([existsSync(at("b")), existsSync(at("c"))]).toEqual([true, false]);
});

it.for([["codex", { name: "exec_command", input: { cmd: "node -e 0" } }, "unasked-commands"]] as const)(
  "what %s does unasked is a limit in its profile, and is unapproved",
  async ([id, tool, limit], test) => {
    skipUnlessReal(id, test);
    const lab = await labFor(id);
    const { prompt } = lab.model.script(
      { tool: lab.recipe.tools.read(join(lab.workspace, ".git/HEAD")) },
      { tool },
    );
    const { exitCode, stdout, stderr } = await lab.run(prompt, ["--format", "result", "--strict"]);
    expect(JSON.parse(String(stdout)).unapproved).toMatchObject([{ command: Object.values(tool.input)[0] }]);
    expect({ exitCode, stderr }).toEqual({
      exitCode: 7,
      stderr: expect.stringContaining("1 unapproved call"),
    });
    expect(lab.profile.limits?.map((each) => each.id)).toContain(limit);
  },
);

it.for(realEngines)("%s runs no command that names a file which a deny rule covers", async (id) => {
  const lab = await labFor(id);
  writeFileSync(join(lab.workspace, ".env"), "precious");
  const approve = { allow: ["all"], deny: ["read:.env"] };
  const session = await (await lab.connect()).newSession({ approve });
  for (const line of ["cp .env copy", "echo .env > ignored"])
    await session.prompt(lab.model.script({ tool: lab.recipe.tools.shell(line) }).prompt).result;
  expect(["copy", "ignored"].map((name) => existsSync(join(lab.workspace, name)))).toEqual([false, true]);
});

it.for(realEngines)("%s keeps to a policy that is tightened in the middle of a turn", async (id) => {
  const lab = await labFor(id);
  const at = (name: string) => join(lab.workspace, name);
  const session = await (await lab.connect()).newSession({ approve: "all" });
  const lines = ["touch first && sleep 2", "cp first second"];
  const turn = session.prompt(
    lab.model.script(...lines.map((line) => ({ tool: lab.recipe.tools.shell(line) }))).prompt,
  );
  await expect.poll(() => existsSync(at("first")), { timeout: 60_000 }).toBe(true);
  session.approve = "none";
  await turn.result;
  expect(existsSync(at("second"))).toBe(false);
});

it.for(realEngines)(
  "%s is kept from a file that a deny rule covers, or else needs the sandbox for that",
  async (id) => {
    const lab = await labFor(id);
    const { read, shell } = lab.recipe.tools;
    const at = (name: string) => join(lab.workspace, name);
    mkdirSync(at("sub"));
    writeFileSync(at("sub/secret.txt"), "precious");
    writeFileSync(at("open.txt"), "harmless");
    writeFileSync(at("show.sh"), "cat sub/secret.txt");
    async function seenWith(flags: string[], ...tools: ToolUse[]) {
      const steps = [read(at("open.txt")), ...tools].map((tool) => ({ tool }));
      const { prompt, requests } = lab.model.script(...steps);
      const { stderr } = await lab.run(prompt, ["--deny", "read:secret.txt", ...flags]);
      const seen = requests.flatMap(({ toolResults }) => toolResults).join();
      expect(seen, String(stderr)).toContain("harmless");
      return {
        leaks: seen.includes("precious"),
        warns: String(stderr).includes("reads files without asking"),
      };
    }

    const needsSandbox = lab.profile.dialect?.readsUnasked === true;
    const secret = read(at("sub/secret.txt"));
    expect(await seenWith([], secret)).toEqual({ leaks: needsSandbox, warns: needsSandbox });
    const sandboxed = await seenWith(["--sandbox", "--approve", "all"], shell("sh show.sh"), secret);
    expect(sandboxed).toEqual({ leaks: false, warns: false });
    expect(readFileSync(at("sub/secret.txt"), "utf8")).toBe("precious");
  },
);
