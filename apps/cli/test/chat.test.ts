import { readFileSync, writeFileSync } from "node:fs";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Pastes } from "../src/chat/editor.js";
import { argvOf, rollcall, scratch } from "./rollcall.js";
import { inTerminal, keys, noTerminal } from "./terminal.js";

const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;
const echo = { say: "Heard <{{text}}>" };
const on = (text: string, steps: AgentScript["start"]) => ({ if: "text", equals: text, steps });

async function chatWith(script: AgentScript, flags: string[] = [], env = {}) {
  const agent = scriptedAgent(script);
  const terminal = inTerminal(["chat", ...flags, ...argvOf(agent)], { env });
  await terminal.waitFor("Ctrl-D leaves");
  /** Types at the next prompt, and waits for each text in turn. */
  async function say(typed: string, ...awaited: string[]) {
    await terminal.waitFor("› ");
    terminal.type(typed + keys.enter);
    for (const text of awaited) await terminal.waitFor(text);
  }
  async function leave() {
    await terminal.waitFor("› ");
    terminal.type(keys.ctrlD);
    expect(await terminal.exitCode).toBe(0);
    expect(agent.running()).toEqual([]);
  }
  return { agent, terminal, say, leave };
}

describe.skipIf(noTerminal)(`chat at a terminal${noTerminal ? ` (${noTerminal})` : ""}`, () => {
  it("edits lines, recalls them, takes a paste as one message, and shows the context's use", async () => {
    const usage = { update: { sessionUpdate: "usage_update", used: 2000, size: 8000 } };
    const { agent, terminal, say, leave } = await chatWith({ prompt: [echo, usage] });
    await say("world\x01hello ", "Heard <hello world>", "context 25% of 8k");
    await say(`${keys.up}!`, "Heard <hello world!>");
    await say(`see ${paste("one\r\ttwo")}`, "[paste 1: 2 lines]", "Heard <see one\ntwo>");
    expect(agent.received("session/prompt").at(-1)?.params?.prompt).toMatchObject([
      { text: "see one\n\ttwo" },
    ]);
    await say(`junk${keys.ctrlC}first\\${keys.enter}second`, "Heard <first\nsecond>");
    await leave();
    expect(terminal.raw().lastIndexOf("\x1b[?2004l")).toBeGreaterThan(
      terminal.raw().lastIndexOf("\x1b[?2004h"),
    );
  });

  it("has its own commands, and lists, completes and passes on the agent's", async () => {
    const availableCommands = [{ name: "review", description: "Look over the \x1b[2Jchanges" }];
    const { terminal, say } = await chatWith({
      models: ["small", "large"],
      modes: ["ask", "plan"],
      on: { "session/new": [{ update: { sessionUpdate: "available_commands_update", availableCommands } }] },
      prompt: [{ say: "Heard <{{text}}> as {{session.settings.model}} in {{session.settings.mode}}" }],
    });
    await say("/help agent", "/review", "Look over the changes");
    await say("/model", "● small", "○ large");
    await say("/model huge", "error:", "small, large");
    await say("/model large", "The model is now large");
    await say("/mode plan", "The mode is now plan");
    await terminal.waitFor("› ");
    terminal.type("/rev\t");
    await terminal.waitFor("iew");
    terminal.type(keys.enter);
    await terminal.waitFor("Heard </review> as large in plan");
    await say("/exit");
    expect(await terminal.exitCode).toBe(0);
  });

  it("outlives a cancelled turn, an agent that ignores the cancel, and one that dies", async () => {
    const prompt = [
      echo,
      on("stall", [{ waitFor: "session/cancel" }]),
      on("hang", [{ hang: true }]),
      on("die", [{ exit: 3 }]),
    ];
    const { terminal, agent, say, leave } = await chatWith({ capabilities: ["resume"], prompt });
    await say("one", "completed");
    await say("stall", "Heard <stall>");
    terminal.type(keys.ctrlC);
    await terminal.waitFor("the turn was cancelled");
    expect(agent.launches()).toHaveLength(1);

    await say("hang", "Heard <hang>");
    terminal.type(keys.ctrlC);
    await terminal.waitFor("Cancelling");
    // Two presses that come together count as one, so this goes on pressing.
    const pressing = setInterval(() => terminal.type(keys.ctrlC), 150);
    await terminal.waitFor("the turn was cancelled").finally(() => clearInterval(pressing));

    await say("die", "by resume", "error:", "code 3");
    await say("again", "Heard <again>");
    await leave();
  });

  it("asks with a diff, in a turn or between two, and keeps the line that was being typed", async () => {
    const content = [{ type: "diff", path: "/a.txt", oldText: "old\n", newText: "new\n" }];
    const ask = (toolCallId: string) => [
      { permission: { toolCallId, title: "Edit a.txt", kind: "edit", content } },
      { say: "Got {{answer}}" },
    ];
    const later = [echo, { result: { stopReason: "end_turn" } }, { sleep: 500 }, ...ask("b")];
    const { terminal, agent, say, leave } = await chatWith({ prompt: [ask("a"), later, [echo]] });
    await say("edit", "- old", "+ new", "Deny");
    terminal.type(keys.enter);
    await terminal.waitFor("Got allow");
    terminal.type(`later${keys.enter}half`);
    await terminal.waitFor("Deny");
    terminal.type(keys.up);
    await terminal.waitFor("● Deny");
    terminal.type(keys.enter);
    await terminal.waitFor("Got deny");
    await say(" done", "Heard <half done>");
    expect(agent.received("session/prompt")).toHaveLength(3);
    await leave();
  });

  it("goes on with a stored conversation, whose prompts are its history", async () => {
    const env = { ROLLCALL_HOME: scratch() };
    await rollcall(["run", "Earlier", "--session", "s", ...argvOf(scriptedAgent())], { env });
    const { terminal, say, leave } = await chatWith({ prompt: [echo] }, ["--session", "s"], env);
    await terminal.waitFor("Continuing s by replay");
    await say(keys.up, "</history>\n\nEarlier>");
    await leave();
    expect((await rollcall(["sessions", "list"], { env })).stdout).toContain("2 turns");
  });
});

describe("chat with piped stdin", () => {
  it("takes each line as a message, prints the answers alone, and stores nothing unasked", async () => {
    const env = { ROLLCALL_HOME: scratch() };
    const agent = scriptedAgent({
      models: ["small", "large"],
      prompt: [{ say: "{{text}} {{session.settings.model}}" }],
    });
    const input = "\ufeffone\r\n\r\n/model large\r\ntwo";
    expect(await rollcall(["chat", ...argvOf(agent)], { input, env })).toMatchObject({
      exitCode: 0,
      stdout: "one small\ntwo large\n",
    });
    expect((await rollcall(["sessions", "list", "--json"], { env })).stdout).toBe("[]\n");
  });

  it("stops at the first failure", async () => {
    const agent = scriptedAgent({ prompt: [{ error: { code: -32603, message: "Out of quota" } }] });
    expect(await rollcall(["chat", ...argvOf(agent)], { input: "one\ntwo\n" })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("Out of quota"),
    });
    expect(agent.received("session/prompt")).toHaveLength(1);
  });
});

describe("a paste", () => {
  it("arrives whole, wherever the terminal cuts it", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "\n", "\t", "\x1b", "[", "2", "$&") });
    const property = fc.property(text, fc.nat(), (pasted, at) => {
      const typed = `x${paste(pasted)}y`;
      // A read that ends just after the first Esc cannot be told from the Esc key.
      const cut = 3 + (at % (typed.length - 3));
      const pastes = new Pastes();
      const line = pastes.filter(typed.slice(0, cut)) + pastes.filter(typed.slice(cut));
      expect(line).not.toMatch(/\p{Cc}/u);
      expect(pastes.expand(line)).toBe(`x${pasted}y`);
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

it("ends a piped chat at a line that is not UTF-8, and does not send it garbled", async () => {
  const input = Buffer.concat([Buffer.from("\ufeffcafé\r\n"), Buffer.from("thé\n", "latin1")]);
  const { exitCode, stdout, stderr } = await rollcall(["chat", ...argvOf(scriptedAgent({}))], { input });
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "café\n" });
  expect(stderr).toContain("Line 2 of stdin is not UTF-8 text");
});

it("ends a piped chat at a line that is too long to be a message", async () => {
  const input = Buffer.alloc(33 * 2 ** 20, "x");
  const { exitCode, stderr } = await rollcall(["chat", ...argvOf(scriptedAgent({}))], { input });
  expect({ exitCode, stderr }).toEqual({
    exitCode: 2,
    stderr: expect.stringContaining("larger than 32 MiB"),
  });
});

it("runs a message that a killed chat left in the queue under that chat's policy", async () => {
  const edit = { permission: { toolCallId: "e", title: "Edit", kind: "edit" } };
  const agent = scriptedAgent({ prompt: [edit, { say: "{{answer}}" }] });
  const options = { cwd: scratch(), env: { ROLLCALL_HOME: scratch() } };
  const target = ["--session", "s", ...argvOf(agent)];
  await rollcall(["chat", "--approve", "none", ...target], { ...options, input: "Edit it\n" });
  const file = `${options.env.ROLLCALL_HOME}/state/conversations/s.jsonl`;
  writeFileSync(file, readFileSync(file, "utf8").replace(/("type":"queued".*\n)[\s\S]*/, "$1"));

  await rollcall(["run", "Next", "--approve", "all", ...target], options);
  const { stdout } = await rollcall(["sessions", "show", "s", "--json"], options);
  const { turns } = JSON.parse(stdout) as { turns: { entries: object[] }[] };
  expect(turns.map(({ entries }) => entries.at(-1))).toMatchObject([{ text: "deny" }, { text: "allow" }]);
});
