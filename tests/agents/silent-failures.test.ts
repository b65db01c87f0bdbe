import type { AgentEvent } from "@rollcall/acp-client";
import { expect, it } from "vitest";
import { serve } from "../../packages/acp-verify/src/lab/serve.js";
import { chosenEngines, labFor, realEngines, skipUnlessReal, takesMcpServers } from "./harness.js";

/** What a model adds to the shell tool's input to leave a command running. */
const background: Record<string, object> = {
  kimi: { run_in_background: true, description: "Wait" },
  grok: { background: true },
  claude: { run_in_background: true },
  codex: { yield_time_ms: 250 },
  gemini: { is_background: true },
  qwen: { is_background: true },
};

const noStdioServers = ["copilot"];
/** Gemini leaves no trace of a server that starts and then exits. */
const silentOnExit = [...noStdioServers, "gemini"];

it("omp opens no session with an MCP server that does not work, and names it", async (test) => {
  const { expect } = test;
  skipUnlessReal("omp", test);
  const agent = await (await labFor("omp", test)).connect();
  const opening = agent.newSession({ mcpServers: [{ name: "missing", command: "/no/such/server" }] });
  await expect(opening).rejects.toThrow("missing: ENOENT");
});

for (const id of chosenEngines.filter((each) => takesMcpServers(each) && each !== "omp")) {
  it.concurrent(`${id} tells of MCP servers that do not work, and of a command left running`, async (test) => {
    const { expect } = test;
    test.skip(!realEngines.includes(id) && id !== "claude", `AGENTS_QUICK leaves out ${id}`);
    const lab = await labFor(id, test);
    const failing = await serve((_request, _body, response) => void response.writeHead(500).end());
    test.onTestFinished(() => failing.close());
    const mcpServers = [
      { name: "failing", type: "http", url: `${failing.origin}/mcp` } as const,
      ...(noStdioServers.includes(id) ? [] : [{ name: "missing", command: "/no/such/server" }]),
      ...(silentOnExit.includes(id) ? [] : [{ name: "exiting", command: "false" }]),
    ];
    const warnings: string[] = [];
    const onEvent = (event: AgentEvent) => {
      if (event.type === "notice" && event.level === "warning") warnings.push(event.text);
    };
    const session = await (await lab.connect()).newSession({ approve: "all", mcpServers, onEvent });
    const shell = lab.recipe.tools.shell(background[id] ? "sleep 600" : "true");
    const { prompt } = lab.model.script({ tool: { ...shell, input: { ...shell.input, ...background[id] } } });
    expect((await session.prompt(prompt, { onEvent }).result).outcome).toBe("completed");

    const about = (pattern: string) => warnings.filter((text) => new RegExp(pattern).test(text));
    expect(about("background.*sleep 600")).toHaveLength(background[id] ? 1 : 0);
    for (const { name } of mcpServers) {
      await expect.poll(() => about(`MCP server .${name}`), { timeout: 20_000 }).toHaveLength(1);
    }
  });
}

it.for(["kimi", "grok", "gemini", "cline", "omp", "pi", "opencode", "kilo"])(
  "%s fails a turn whose stream is closed with no error before its end",
  async (id, test) => {
    test.skip(!realEngines.includes(id), `AGENTS_ONLY or AGENTS_QUICK leaves out ${id}`);
    const lab = await labFor(id);
    const session = await (await lab.connect()).newSession();
    const { prompt } = lab.model.script({ cut: "The first half of ", quietly: true });
    await expect(session.prompt(prompt).result).rejects.toMatchObject({
      code: "agent-error",
      retryable: true,
    });
    const next = await session.prompt(lab.model.script({ text: "Whole." }).prompt).result;
    expect(next).toMatchObject({ outcome: "completed", text: "Whole." });
  },
);

// On a busy machine Claude can give up on finding out.
it("doctor says that Claude needs a login when it has none, and not when it has a key", {
  retry: 2,
}, async (test) => {
  test.skip(!chosenEngines.includes("claude"), "AGENTS_ONLY leaves out claude");
  const lab = await labFor("claude");
  const runs = await Promise.all([
    lab.cli(["doctor", "claude", "--json"], { env: { ROLLCALL_API_KEY: undefined } }),
    lab.cli(["doctor", "claude", "--json", ...lab.endpointFlags]),
  ]);
  expect(runs.map(({ stdout, exitCode }) => [JSON.parse(stdout)[0].status, exitCode])).toEqual([
    ["login-needed", 5],
    ["ready", 0],
  ]);
});

it("kimi says why it is waiting while its provider is busy", async (test) => {
  skipUnlessReal("kimi", test);
  const lab = await labFor("kimi");
  const session = await (await lab.connect({ env: { KIMI_LOOP_MAX_ATTEMPTS_PER_STEP: "3" } })).newSession();
  const turn = session.prompt(
    lab.model.script({ status: 429, message: "Slow down", retryAfterSeconds: 60 }).prompt,
  );
  const notices: string[] = [];
  for await (const event of turn) {
    if (event.type !== "notice") continue;
    notices.push(event.text);
    turn.cancel();
  }
  expect(notices).toEqual([expect.stringMatching(/^Retry 1 in \d+ s: 429 Slow down/)]);
  expect((await turn.result).outcome).toBe("cancelled");
});

it("grok takes a whole answer from a provider that never counts tokens", async (test) => {
  skipUnlessReal("grok", test);
  const lab = await labFor("grok");
  const uncounting = await serve(async ({ method, url }, body, response) => {
    const answer = await fetch(lab.model.origin + url, {
      method,
      body: method === "POST" ? body : undefined,
    });
    const events = (await answer.text()).split("\n\n").filter((event) => !event.includes('"usage"'));
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "text/plain" });
    response.end(events.join("\n\n"));
  });
  test.onTestFinished(() => uncounting.close());
  const agent = await lab.connect({ endpoint: { ...lab.options.endpoint, url: `${uncounting.origin}/v1` } });
  const result = await (await agent.newSession()).prompt(lab.model.script({ text: "Whole." }).prompt).result;
  expect(result).toMatchObject({ outcome: "completed", text: "Whole." });
  expect(result.usage).toBeUndefined();
});
