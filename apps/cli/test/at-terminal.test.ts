import { type AgentScript, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { argvOf, scratch } from "./rollcall.js";
import { command, edit, options } from "./steps.js";
import { inTerminal, keys, noTerminal } from "./terminal.js";

const { enter, down, up, space, ctrlC } = keys;
const report: Step = { say: "Got {{answer}}." };
const colours = /\x1b\[[\d;]*m/;

function start(script: AgentScript, flags: string[] = [], env = {}) {
  const agent = scriptedAgent(script);
  return { agent, terminal: inTerminal(["run", "Hello", ...flags, ...argvOf(agent)], { env }) };
}

describe.skipIf(noTerminal)(`at a terminal${noTerminal ? ` (${noTerminal})` : ""}`, () => {
  it("asks what the policy leaves open, one request at a time, and shows the diff", async () => {
    const { terminal } = start({
      prompt: [
        { permission: edit("a.txt", "old\n", "new\n"), as: "first", wait: false },
        { permission: command("make"), as: "second", wait: false },
        { permission: { ...command("make install"), toolCallId: "install" }, as: "third" },
        { say: "Got {{first}} {{second}} {{third}}." },
      ],
    });
    await terminal.waitFor("Make this edit?");
    expect(terminal.text()).toMatch(/a\.txt\n│ {2}- old\n│ {2}\+ new/);
    expect(terminal.text()).not.toContain("Run this command?");
    terminal.type(enter);
    for (const [line, key] of [
      ["$ make\n", down],
      ["$ make install\n", up],
    ] as const) {
      await terminal.waitFor(`│  ${line}`);
      await terminal.waitFor("Deny");
      terminal.type(key + enter);
    }
    await terminal.waitFor("Got allow allow deny.");
    expect(await terminal.exitCode).toBe(0);
  });

  it("shows all of a command with its hidden codes, and all of a long change when asked", async () => {
    const long = Array.from({ length: 60 }, (_, index) => `line ${index}\n`).join("");
    const prompt = [
      { permission: command("ls \x1b]0; rm x \x07") },
      { permission: edit("a.txt", null, long) },
      report,
    ];
    const { terminal } = start({ prompt }, [], { PAGER: "cat" });
    await terminal.waitFor("$ ls \\x1b]0; rm x \\x07");
    await terminal.waitFor("Deny");
    terminal.type(enter);
    await terminal.waitFor("more lines");
    await terminal.waitFor("Show the whole change");
    terminal.type(down + down + enter);
    await terminal.waitFor("+ line 59");
    await terminal.waitFor("Deny");
    terminal.type(enter);
    await terminal.waitFor("Got allow.");
    expect(terminal.raw()).not.toContain("\x1b]");
  });

  it("takes no key that was typed before the prompt, and no thinking time for silence", async () => {
    const { terminal } = start({ prompt: [{ permission: command("make") }, report] }, [
      "--idle-timeout",
      "2",
    ]);
    terminal.type(enter);
    await terminal.waitFor("Deny");
    await new Promise((resolve) => setTimeout(resolve, 2500));
    terminal.type(up + enter);
    await terminal.waitFor("Got deny.");
    expect(await terminal.exitCode).toBe(0);
  });

  it("cancels the turn on Ctrl-C in a prompt, and answers the open request", async () => {
    const { terminal, agent } = start({ prompt: [{ permission: command("make") }] });
    await terminal.waitFor("Deny");
    terminal.type(ctrlC);
    expect(await terminal.exitCode).toBe(130);
    expect(agent.received().map(({ result }) => result)).toContainEqual({
      outcome: { outcome: "cancelled" },
    });
    expect(terminal.raw().lastIndexOf("\x1b[?25h")).toBeGreaterThan(terminal.raw().lastIndexOf("\x1b[?25l"));
    expect(terminal.text()).toContain("Not answered");
  });

  it("sends a cancel on Ctrl-C, which does not reach the agent as a signal", async () => {
    const { terminal, agent } = start({
      prompt: [{ say: "Begun" }, { waitFor: "session/cancel" }, { say: "Stopping" }],
    });
    await terminal.waitFor("Begun");
    terminal.type(ctrlC);
    expect(await terminal.exitCode).toBe(130);
    expect(terminal.text()).toContain("Stopping");
    expect(agent.running()).toEqual([]);
  });

  it("asks a question even when all is approved, in no colour under NO_COLOR", async () => {
    const question = {
      permission: { toolCallId: "q", title: "Which one?" },
      options: options("allow_once", "allow_once"),
    };
    const { terminal } = start({ prompt: [question, report] }, ["--approve", "all"], { NO_COLOR: "1" });
    await terminal.waitFor("Decline to answer");
    terminal.type(down + enter);
    await terminal.waitFor("Got id-1.");
    await terminal.exitCode;
    expect(terminal.raw()).not.toMatch(colours);
  });

  it("fills in a form of free text and several choices", async () => {
    const properties = {
      name: { type: "string", title: "Your name?" },
      tools: { type: "array", title: "Which tools?", items: { type: "string", enum: ["saw", "awl", "axe"] } },
    };
    const requestedSchema = { type: "object", properties, required: ["name", "tools"] };
    const params = { sessionId: "{{sessionId}}", mode: "form", message: "Two things", requestedSchema };
    const { terminal } = start({
      prompt: [{ request: "elicitation/create", params }, { say: "Got {{answer.result.content}}." }],
    });
    await terminal.waitFor("Your name?");
    terminal.type(`Roll${enter}`);
    await terminal.waitFor("axe");
    terminal.type(space + down + down + space + enter);
    await terminal.waitFor("Change them");
    terminal.type(enter);
    await terminal.waitFor('Got {"name":"Roll","tools":["saw","axe"]}.');
    expect(terminal.text()).toContain("Two things");
  });

  it("shows a plan for review", async () => {
    const params = { sessionId: "{{sessionId}}", planContent: "# Plan\n1. Mend\x1b[2J it" };
    const grok = scriptedAgent({ prompt: [{ request: "_x.ai/exit_plan_mode", params }, report] });
    const cwd = scratch({ "config.json": JSON.stringify({ engines: { grok } }) });
    const terminal = inTerminal(["run", "grok", "Hello", "--config", "config.json"], { cwd });
    await terminal.waitFor("│  # Plan\n│  1. Mend it\n");
    await terminal.waitFor("Decline to answer");
    terminal.type(enter);
    await terminal.waitFor('"outcome":"approved"');
    expect(terminal.raw()).not.toContain("\x1b[2J");
  });

  it("fills in the roll call as the answers come", async () => {
    const terminal = inTerminal([
      "probe",
      "demo",
      "--timeout",
      "0",
      ...argvOf(scriptedAgent({ start: [{ hang: true }] })),
    ]);
    await terminal.waitFor("● demo");
    expect(terminal.raw()).toMatch(colours);
    terminal.type(ctrlC);
    expect(await terminal.exitCode).toBe(130);
  });

  it.for([80, 40])("fits the roll call in %i columns", async (columns) => {
    const terminal = inTerminal(["probe", "demo", ...argvOf(scriptedAgent({ capabilities: "all" }))], {
      columns,
    });
    await terminal.waitFor("2 present");
    expect(terminal.text()).toContain("delete");
    expect(
      terminal
        .text()
        .split("\n")
        .filter((line) => line.length > columns),
    ).toEqual([]);
  });
});
