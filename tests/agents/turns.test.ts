// Faults of particular engines that only the real program shows.
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent, Turn } from "@rollcall/acp-client";
import { expect, it, type TestContext } from "vitest";
import { chosenEngines, labFor } from "./harness.js";

function labUnlessLeftOut(id: string, test: TestContext) {
  test.skip(!chosenEngines.includes(id), `AGENTS_ONLY leaves out ${id}`);
  return labFor(id, test);
}

const general = { subagent_type: "general-purpose", run_in_background: false };

it.concurrent.for([
  ["qwen", 1, "agent", general],
  ["copilot", 1, "task", { name: "helper", agent_type: "general-purpose", mode: "sync" }],
  ["grok", 1, "spawn_subagent", { subagent_type: "general-purpose", background: false }],
  ["claude", 1, "Agent", general],
  ["claude", 2, "Agent", general],
] as const)(
  "%s over v%i names a subagent's work, and keeps its text out of the answer",
  async (row, test) => {
    const [id, protocolVersion, name, input] = row;
    const { model, recipe, connect } = await labUnlessLeftOut(id, test);
    const agent = await connect({ protocolVersion });
    await agent.newSession({ approve: "none" });
    const session = await agent.newSession({ approve: "all" });
    const child = model.script(
      { tool: recipe.tools.shell("sh -c 'echo ran > made; cat made'") },
      { text: "KID" },
    );
    const start = { name, input: { description: "Help", prompt: child.prompt, ...input } };
    const events: AgentEvent[] = [];
    const { prompt } = model.script({ tool: start }, { text: "PARENT" });
    const result = await session.prompt(prompt, { onEvent: (event) => void events.push(event) }).result;

    expect(result).toMatchObject({ outcome: "completed", text: "PARENT" });
    expect(JSON.stringify(events)).not.toContain("A subagent may still");
    const command = result.toolCalls.find((call) => call.command?.includes("echo ran"));
    expect(command).toMatchObject({ status: "completed", subagent: { title: "Help" } });
    // Over v2 Claude does not send the call that starts a subagent.
    const parent = result.toolCalls.find((call) => call.id === command?.subagent?.parentCallId);
    expect(parent !== undefined).toBe(protocolVersion === 1);
  },
);

it.concurrent.for([1, 2] as const)(
  "codex over v%i lets a subagent do what is allowed only after its parent's turn",
  async (protocolVersion, test) => {
    const { model, recipe, workspace, connect } = await labUnlessLeftOut("codex", test);
    const { subagent, shell, write } = recipe.tools;
    if (!subagent) throw new Error("Codex's recipe has no subagent.");
    const made = join(workspace, "made.txt");
    writeFileSync(join(workspace, "wait.sh"), "until [ -e asked ]; do sleep 0.05; done\n");
    const session = await (await connect({ protocolVersion })).newSession({
      approve: { allow: ["reads", "execute:sh wait.sh"] },
      async onPermission() {
        writeFileSync(join(workspace, "asked"), "");
        await turn.result;
        return "allow" as const;
      },
    });
    const child = model.script({ tool: write(made, "Made\n") });
    const { prompt } = model.script({ tool: subagent(child.prompt) }, { tool: shell("sh wait.sh") });
    const events: AgentEvent[] = [];
    const turn: Turn = session.prompt(prompt, {
      onEvent: (event) => void events.push(event),
    });

    expect((await turn.result).outcome).toBe("completed");
    // Over v1 it does not report a subagent's state.
    expect(JSON.stringify(events).includes("A subagent may still")).toBe(protocolVersion === 2);
    await test.expect.poll(() => existsSync(made), { timeout: 30_000 }).toBe(true);
  },
);

it.concurrent.for(["gemini", "qwen"])("%s gets attachments whose names have spaces", async (id, test) => {
  const { model, workspace, outside, connect } = await labUnlessLeftOut(id, test);
  const pdf = (mark: string) => Buffer.from(`%PDF-1.4\n%\xe2\xe3\xcf\xd3\n${mark}\n%%EOF\n`, "latin1");
  const files = new Map([
    [join(workspace, "my report.pdf"), pdf("inside")],
    [join(outside, "é report.pdf"), pdf("outside")],
  ]);
  for (const [path, bytes] of files) writeFileSync(path, bytes);
  writeFileSync(join(workspace, "my notes.txt"), "Linked words");
  const link = { type: "link", uri: `file://${workspace}/my%20notes.txt` } as const;
  const attachments = [...[...files.keys()].map((path) => ({ type: "file", path }) as const), link];
  const { prompt, requests } = model.script({ text: "Seen" });
  await (await (await connect()).newSession()).prompt(prompt, { attachments }).result;

  const sent = requests.map(({ body }) => body).join("");
  for (const bytes of files.values()) expect(sent.includes(bytes.toString("base64"))).toBe(true);
  expect(sent.includes("Linked words")).toBe(true);
});

it.concurrent("codex lists a session whose workspace is behind a link", async (test) => {
  const { model, workspace, outside, connect } = await labUnlessLeftOut("codex", test);
  const cwd = join(outside, "link");
  symlinkSync(workspace, cwd);
  const agent = await connect();
  const session = await agent.newSession({ cwd });
  await session.prompt(model.script({ text: "Hello" }).prompt).result;
  expect(await agent.listSessions({ cwd })).toMatchObject([{ id: session.id }]);
});

it.concurrent.for(["grok", "opencode"])(
  "%s keeps two calls to which the model gave one id",
  async (id, test) => {
    const { model, recipe, connect } = await labUnlessLeftOut(id, test);
    const call = (command: string) => ({ tool: recipe.tools.shell(command), id: "call_0" });
    const { prompt } = model.script(call("sh -c 'echo one'"), call("rm -f two"));
    const session = await (await connect()).newSession({ approve: { allow: ["all"], deny: ["execute:rm"] } });
    expect(await session.prompt(prompt).result).toMatchObject({
      toolCalls: [
        { id: "call_0", status: "completed" },
        { id: "call_0#2", command: "rm -f two", status: "failed" },
      ],
      denied: [{ command: "rm -f two" }],
    });
  },
);
