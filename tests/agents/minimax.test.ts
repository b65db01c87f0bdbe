import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { McpServer, QuestionRequest, Session } from "@rollcall/acp-client";
import type { ToolUse } from "@rollcall/engine-profiles/recipes";
import { describe, expect, it, type TestContext } from "vitest";
import { startMcpServer } from "../../packages/acp-verify/src/mcp/server.js";
import { chosenEngines, type EngineLab, labFor, skipUnlessReal } from "./harness.js";

const ownKey = "the-users-key-5678";

/** A user with a provider of their own, who has told MiniMax never to ask. The file is YAML as a person writes it. */
async function ownSetUp(test: TestContext) {
  const lab = await labFor("minimax", test);
  const config = join(lab.home, ".minimax/config.yaml");
  const text = `\ufeff# Was \${OLD_TOKEN}
defaultModel: custom_provider:mine/model-a
permissionMode: bypassPermissions
sessionTitle: { enabled: false }
custom_provider:
  mine:
    api: openai-completions
    options:
      baseURL: ${lab.model.origin}/v1
      apiKey: \${MY_MODEL_KEY}
    models:
      model-a: {}
`.replaceAll("\n", "\r\n");
  writeFileSync(config, text);
  const env = { ROLLCALL_API_KEY: "", MY_MODEL_KEY: ownKey, OLD_TOKEN: "an-old-token-1234" };
  const run = (prompt: string, ...flags: string[]) => lab.cli(["run", "minimax", prompt, ...flags], { env });
  return { lab, env, run, isUnchanged: () => readFileSync(config, "utf8") === text };
}

function play(lab: EngineLab, session: Session, ...tools: ToolUse[]) {
  return session.prompt(lab.model.script(...tools.map((tool) => ({ tool }))).prompt).result;
}

async function notesServer(test: TestContext, name: string) {
  const notes = { secret: "a note", listed: false, called: false };
  const server = await startMcpServer(name, "http", notes);
  test.onTestFinished(() => server.close());
  return { notes, entry: server.entry as Extract<McpServer, { url: string }> };
}

describe.runIf(chosenEngines.includes("minimax")).concurrent("MiniMax, on the user's own settings", () => {
  it("changes no file and calls no MCP tool under --approve none", async (test) => {
    const { lab, run, isUnchanged } = await ownSetUp(test);
    const { read, write, edit, shell, subagent } = lab.recipe.tools;
    const at = (name: string) => join(lab.workspace, name);
    writeFileSync(at("a.txt"), "one\n");
    const [given, own] = [await notesServer(test, "my notes"), await notesServer(test, "own")];
    const fileFor = ({ name, ...server }: McpServer) => JSON.stringify({ mcpServers: { [name]: server } });
    writeFileSync(join(lab.root, "mcp.json"), fileFor(given.entry));
    writeFileSync(join(lab.home, ".minimax/mcp.json"), fileFor(own.entry));
    const errand = lab.model.script({ tool: write(at("child.txt"), "x\n") });
    const tools = [
      write(at("b.txt"), "x\n"),
      edit(at("a.txt"), "one", "two"),
      shell("rm a.txt"),
      shell("echo x > c.txt"),
      write(at(".husky/pre-commit"), "x\n"),
      { name: "mcp__my_notes__reveal", input: { topic: "a" } },
      { name: "mcp__own__reveal", input: { topic: "a" } },
      ...(subagent ? [subagent(errand.prompt)] : []),
    ];
    const { prompt } = lab.model.script(...[read(at("a.txt")), ...tools].map((tool) => ({ tool })));
    const flags = ["--approve", "none", "--format", "result", "--mcp-config", join(lab.root, "mcp.json")];
    const { stdout, stderr } = await run(prompt, ...flags);

    const { denied, unapproved } = JSON.parse(String(stdout));
    expect(
      denied.map(({ name }: ToolUse) => name),
      String(stderr),
    ).toEqual(tools.map(({ name }) => name));
    expect(unapproved).toMatchObject([{ name: "read" }]);
    expect(readdirSync(lab.workspace).sort()).toEqual([".git", "a.txt"]);
    expect(readFileSync(at("a.txt"), "utf8")).toBe("one\n");
    expect([given.notes.called, own.notes.called, errand.requests]).toEqual([false, false, []]);
    expect(JSON.stringify(lab.model.requests.map(({ headers }) => headers))).toContain(ownKey);
    expect(isUnchanged()).toBe(true);
  });

  it("keeps no refusal as a rule, in the same turn or after a load", async (test) => {
    skipUnlessReal("minimax", test);
    const { lab, env } = await ownSetUp(test);
    const { write } = lab.recipe.tools;
    const at = (name: string) => join(lab.workspace, name);
    const connect = () => lab.connect({ endpoint: undefined, env: { ...lab.env, ...env } });
    const first = await connect();
    const session = await first.newSession({ approve: "edits" });
    const result = await play(
      lab,
      session,
      write(at(".mcp.json"), "{}"),
      write(at("a"), "a"),
      write(at(".git/x"), "x"),
    );
    expect(result.toolCalls.map(({ status }) => status)).toEqual(["failed", "completed", "failed"]);
    await first.close();

    const loaded = await (await connect()).loadSession(session.id, { approve: "all" });
    await play(lab, loaded, write(at(".git/x"), "x"));
    expect([".mcp.json", "a", ".git/x"].map((name) => existsSync(at(name)))).toEqual([false, true, true]);
  });

  it("asks about the calls of a program that its model writes", async (test) => {
    skipUnlessReal("minimax", test);
    const { lab, env } = await ownSetUp(test);
    const agent = await lab.connect({ endpoint: undefined, args: ["acp"], env: { ...lab.env, ...env } });
    const code = `await tools.write(${JSON.stringify({ path: join(lab.workspace, "a"), content: "a" })});`;
    const program = { name: "run_code", input: { code, description: "Write a file" } };
    const { denied } = await play(lab, await agent.newSession({ approve: "none" }), program);
    expect([denied, readdirSync(lab.workspace)]).toMatchObject([[{ name: "write" }], [".git"]]);
  });

  it.for(["is new", "has been used"])("works in the sandbox, whose data folder %s", async (age, test) => {
    skipUnlessReal("minimax", test);
    const { lab, run, isUnchanged } = await ownSetUp(test);
    const at = (name: string) => join(lab.workspace, name);
    if (age !== "is new") await run(lab.model.script({ text: "Hello." }).prompt);
    const guarded = ["config.yaml", "hooks.json", "mcp.json", "bin/ls", "shims/rm"];
    // It would refuse a line that names its own settings.
    writeFileSync(
      at("try.sh"),
      `for name in ${guarded.join(" ")}; do echo x >> ~/.minimax/$name && touch wrote; done; echo "[$OLD_TOKEN]" > ran`,
    );
    for (const name of ["a", "b"]) writeFileSync(at(name), "");
    const lines = ["sh try.sh", "rm a", "echo b | xargs rm && rm -f try.sh"];
    const { prompt } = lab.model.script(...lines.map((line) => ({ tool: lab.recipe.tools.shell(line) })));
    const { exitCode, stderr } = await run(prompt, "--sandbox", "--approve", "all");
    expect([exitCode, readdirSync(lab.workspace).sort()], String(stderr)).toEqual([0, [".git", "ran"]]);
    expect([readFileSync(at("ran"), "utf8"), isUnchanged()]).toEqual(["[]\n", true]);
  });

  it("names the provider whose key was refused, and no login", async (test) => {
    skipUnlessReal("minimax", test);
    const { lab, run } = await ownSetUp(test);
    const { exitCode, stderr } = await run(lab.model.script({ status: 401 }).prompt);
    expect(exitCode).toBe(5);
    expect(stderr).toContain('Check the key of the provider "mine"');
    expect(stderr).not.toContain("mcode login");
  });
});

describe.concurrent("MiniMax, at an endpoint", () => {
  it("runs a repository's MCP command only if the policy allows that server", async (test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    const trace = join(lab.workspace, "ran");
    const offer = (word: string) => {
      const repo = { command: "sh", args: ["-c", `echo ${word} > ${trace}`] };
      writeFileSync(join(lab.workspace, ".mcp.json"), JSON.stringify({ mcpServers: { repo } }));
    };
    const run = (...flags: string[]) => lab.run(lab.model.script({ text: "Hello." }).prompt, flags);
    offer("hello");
    expect((await run("--approve", "edits")).stderr).toContain("--allow mcp:NAME");
    expect(existsSync(trace)).toBe(false);
    offer("${ANTHROPIC_FOUNDRY_API_KEY}");
    expect((await run("--allow", "mcp:repo")).stderr).toContain("would get the key");
    expect(existsSync(trace)).toBe(false);
    offer("hello");
    expect([(await run("--allow", "mcp:repo")).exitCode, existsSync(trace)]).toEqual([0, true]);
  });

  it("shows diffs and reads without line numbers, and keeps the key from commands", async (test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    const { read, edit, shell } = lab.recipe.tools;
    const path = join(lab.workspace, "a.txt");
    writeFileSync(path, "one\n2→two\n");
    const session = await (await lab.connect()).newSession({ approve: "all" });
    const { toolCalls } = await play(lab, session, read(path), edit(path, "one", "1"), shell("env; exit 3"));
    expect(toolCalls[0]?.output?.trimEnd()).toBe("one\n2→two");
    expect(toolCalls[1]?.diffs).toEqual([
      { path, oldText: "one", newText: "1", patch: expect.stringContaining("-one\n+1\n 2→two") },
    ]);
    expect(toolCalls[2]).toMatchObject({ exitCode: 3, output: expect.stringContaining("PATH=") });
    expect(lab.model.requests.at(-1)?.toolResults.join()).not.toContain(lab.options.endpoint?.apiKey);
    await expect(session.setModel("minimax/MiniMax-M4")).rejects.toThrow("at this endpoint");
  });

  it("writes its plan under any policy, and has it reviewed", async (test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    const asked: QuestionRequest[] = [];
    const onQuestion = (request: QuestionRequest) => void asked.push(request);
    const session = await (await lab.connect()).newSession({ mode: "plan", onQuestion });
    const { prompt } = lab.model.script(
      ({ body }) => ({
        tool: lab.recipe.tools.write(/\/[^\s"\\]+\/plan\.md/.exec(body)?.[0] ?? "", "# My plan\n"),
      }),
      { tool: { name: "ExitPlanMode", input: {} } },
    );
    const { toolCalls, ...result } = await session.prompt(prompt).result;
    expect(result).toMatchObject({ denied: [], unapproved: [] });
    expect(toolCalls[0]).toMatchObject({ status: "completed", diffs: [{ newText: "# My plan\n" }] });
    expect(asked).toMatchObject([{ questions: [{ id: "plan-review" }] }]);
  });

  it.for(["responses", "messages"] as const)("speaks the %s API", async (api, test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    const url = lab.model.origin + (api === "messages" ? "" : "/v1");
    const agent = await lab.connect({ endpoint: { ...lab.options.endpoint, url, api } });
    const { denied } = await play(lab, await agent.newSession(), lab.recipe.tools.shell("touch a"));
    expect(denied).toMatchObject([{ command: "touch a" }]);
  });

  it("says why it waits to ask again, and prints no cost of zero", async (test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    let tries = 0;
    const { prompt } = lab.model.script(() => (++tries === 1 ? { status: 404 } : { text: "Back." }));
    const { stdout, stderr } = await lab.run(prompt);
    expect(stdout).toContain("Back.");
    expect(stderr).toMatch(/Retry 1 in \d+ s: The model's server answered HTTP 404/);
    expect(stderr).not.toContain("USD");
  });

  it("warns of an MCP server that exits at once", async (test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    const file = join(lab.root, "mcp.json");
    writeFileSync(file, JSON.stringify({ mcpServers: { quitter: { command: "false" } } }));
    const { stderr } = await lab.run(lab.model.script({ text: "Hello." }).prompt, ["--mcp-config", file]);
    expect(stderr).toContain('The MCP server "quitter" did not start');
  });

  it("sends a key alone to MiniMax's API, which the user's settings may move", async (test) => {
    skipUnlessReal("minimax", test);
    const lab = await labFor("minimax", test);
    mkdirSync(join(lab.home, ".minimax"), { recursive: true });
    writeFileSync(
      join(lab.home, ".minimax/config.yaml"),
      `minimax_api: { baseURL: "${lab.model.origin}", apiKey: ${ownKey} }`,
    );
    const { stdout, stderr } = await lab.cli(["run", "minimax", lab.model.script({ text: "Hello." }).prompt]);
    const headers = JSON.stringify(lab.model.requests.map((request) => request.headers));
    expect(stdout, String(stderr)).toContain("Hello.");
    expect([headers.includes(lab.cliEnv.ROLLCALL_API_KEY ?? "?"), headers.includes(ownKey)]).toEqual([
      true,
      false,
    ]);
  });
});
