import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type AgentScript, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { argvOf, rollcall, scratch } from "./rollcall.js";
import { inTerminal, keys, noTerminal } from "./terminal.js";

const echo = { say: "Heard {{text}}." };
const on = (text: string, ...steps: Step[]): Step => ({ if: "text", equals: text, steps });
const command = (id: string) => ({
  permission: { toolCallId: id, kind: "execute", rawInput: { command: "make" } },
});

function chatWith(args: string[], options: { cwd?: string; env?: Record<string, string> }) {
  const terminal = inTerminal(["chat", ...args], { ...options, columns: 80 });
  async function see(...texts: string[]) {
    for (const text of texts) await terminal.waitFor(text);
  }
  /** Types at the next prompt, and waits for each text in turn. */
  async function say(typed: string, ...awaited: string[]) {
    await see("› ");
    terminal.type(typed + keys.enter);
    await see(...awaited);
  }
  return { terminal, see, say };
}

describe.skipIf(noTerminal)(`chat at a terminal${noTerminal ? ` (${noTerminal})` : ""}`, () => {
  it("keeps a subagent's prompt open after its parent's turn, and sums the turn up once it is answered", async () => {
    const subagent = { update: { sessionUpdate: "subagent_update", sessionId: "child" } };
    const ended = join(scratch(), "ended");
    const agent = scriptedAgent({
      prompt: [
        subagent,
        { ...command("c"), wait: false },
        { sleep: 1000 },
        { say: "Started it." },
        { result: { stopReason: "end_turn" } },
        { writeFile: ended },
      ],
    });
    const { terminal, see } = chatWith(["Go", ...argvOf(agent)], {});
    await see("Run this command?");
    await expect.poll(() => existsSync(ended), { timeout: 30_000 }).toBe(true);
    await sleep(300);
    expect(terminal.text()).not.toContain("completed");
    terminal.type("y");
    await see("completed", "› ");
    await expect
      .poll(() => agent.received().at(-1), { timeout: 30_000 })
      .toMatchObject({ result: { outcome: { optionId: "allow" } } });
  });

  it("draws nothing over a prompt that comes between turns", async () => {
    const [asked, said] = [{ ...command("c"), wait: false }, join(scratch(), "said")];
    const ended = [{ say: "Started." }, { result: { stopReason: "end_turn" } }, { sleep: 1000 }];
    const agent = scriptedAgent({
      prompt: [...ended, asked, { sleep: 1000 }, { say: "Late news." }, { writeFile: said }],
    });
    const { terminal, see } = chatWith(["Go", ...argvOf(agent)], {});
    await see("Run this command?");
    await expect.poll(() => existsSync(said), { timeout: 30_000 }).toBe(true);
    await sleep(700);
    expect(terminal.text()).not.toContain("Late news.");
    terminal.type("y");
    await see("Late news.", "› ");
  });

  it("takes a first message, renders Markdown, attaches files, and shows and undoes a turn's changes", async () => {
    const cwd = scratch({ "a.txt": "old\n", "notes/my plan.md": "PLAN", "b.txt": "BEE" });
    await execa("git", ["init", "--quiet"], { cwd });
    const edit = on(
      "edit",
      { writeFile: join(cwd, "a.txt"), text: "new\n" },
      { writeFile: join(cwd, "made.txt"), text: "x" },
    );
    const markdown = on(
      "Say hello",
      { say: "\n\n## Title\n\n- **bo" },
      { say: "ld** [site](https://example.com) &#27;[2J\n" },
    );
    const agent = scriptedAgent({ capabilities: "all", prompt: [echo, markdown, edit] });
    const { terminal, see, say } = chatWith(["Say hello", ...argvOf(agent)], { cwd });
    await see("Title", "• bold site (https://example.com)", "completed");
    expect(terminal.raw()).toContain("\x1b[1mbold");
    expect(terminal.raw()).not.toContain("\x1b[2J");

    await say("/attach b.txt", "The next message will have");
    await see("› ");
    terminal.type("Read @no\t");
    await see("tes/");
    terminal.type("\t");
    await see("plan.md");
    terminal.type(`, not @gone.txt${keys.enter}`);
    await see("@gone.txt is not a file", "completed");
    expect(JSON.stringify(agent.received("session/prompt")[1])).toMatch(/"BEE".*"PLAN"/);

    await say("edit", "completed");
    await say("/diff", "a.txt", "- old", "+ new", "made.txt · new", "2 files +2 -1");
    writeFileSync(join(cwd, "a.txt"), "new\nmine\n");
    await say("/undo", "Nothing was undone", "a.txt");
    expect(existsSync(join(cwd, "made.txt"))).toBe(true);
    writeFileSync(join(cwd, "a.txt"), "new\n");
    writeFileSync(join(cwd, "b.txt"), "mine");
    await say("/undo", "Undid 2 files");
    expect(["a.txt", "b.txt"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual([
      "old\n",
      "mine",
    ]);
    expect(existsSync(join(cwd, "made.txt"))).toBe(false);
    await say("//undo", "Heard /undo.");
  });

  it("answers with y and n, changes the policy, and is saved for --continue", async () => {
    const [cwd, env] = [scratch(), { ROLLCALL_HOME: scratch() }];
    const ask = (id: string): Step[] => [
      { say: "Asking" },
      { sleep: 300 },
      command(id),
      { say: "Got {{answer}}." },
    ];
    const agent = scriptedAgent({ capabilities: "all", prompt: [ask("a"), ask("b"), ask("c"), [echo]] });
    const { terminal, see, say } = chatWith(argvOf(agent), { cwd, env });
    await say("/help", "/attach", "/diff", "/undo", "/approve", "/save");
    await say("/undo", "no turn since this chat was opened");
    await say("one", "Asking");
    terminal.type("y");
    await see("Deny (n)");
    terminal.type("yes, pasted");
    await sleep(100);
    terminal.type("n");
    await see("Got deny.", "completed");
    // The letter that was typed too early is still in the line.
    await say("es", "Deny (n)");
    terminal.type("y");
    await see("Got allow.");
    await say("/diff", "git");
    await say("/approve exectue:make", "error:");
    await say("/approve execute:make", "Allowed without asking: reads, execute:make");
    await say("/save ../x", "cannot name a conversation");
    await say("/save kept", "Stored as kept");
    await say("three", "Continuing kept by resume", "Got allow.");
    await say("/save notes.md", "Wrote");
    await say("/exit");
    expect(await terminal.exitCode).toBe(0);
    expect(readFileSync(join(cwd, "notes.md"), "utf8")).toMatch(/one[^]*yes[^]*three/);

    const again = await rollcall(["run", "Four", "--continue", ...argvOf(agent)], { cwd, env });
    expect(again.stderr).toContain("Continuing kept by resume");
    const elsewhere = await rollcall(["run", "Five", "--continue", ...argvOf(agent)], { env });
    expect(elsewhere).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("no conversation") });
  });

  it.for([
    ["queued", undefined, ["Queued for after this turn: more", "Got", "completed", "› more", "Heard more."]],
    ["injected", { by: "prompt" }, ["Injected into this turn: more", "completed"]],
    ["injected through an owner", { by: "prompt" }, ["Injected into this turn: more", "completed"]],
  ] as const)(
    "shows what is typed during a turn, and says that it was %s",
    async ([how, steering, shown]) => {
      const script: AgentScript = {
        prompt: [[{ say: "Busy" }, { sleep: 1500 }, command("a"), { say: "Got {{answer}}." }], [echo]],
      };
      const { command: program, args } = scriptedAgent(script);
      const engine = { id: "mine", command: program, args, dialect: { steering } };
      const cwd = scratch({
        "plugin.mjs": `export default ${JSON.stringify({ name: "mine", engines: [engine] })}`,
      });
      const options = { cwd, env: { ROLLCALL_HOME: scratch() } };
      const flags = ["--plugin", "./plugin.mjs", "--approve", "all"];
      const owner =
        how.includes("owner") && (await rollcall(["sessions", "start", "s", "mine", ...flags], options));
      if (owner && owner.failed) throw new Error(owner.stderr);
      onTestFinished(async () => {
        await rollcall(["sessions", "stop", "s"], options);
      });
      const { terminal, see } = chatWith(["mine", "Go", "--session", "s", ...flags], options);
      await see("Busy");
      terminal.type("more");
      await see("› more");
      terminal.type(`${keys.enter}/exit${keys.enter}`);
      await see(...shown);
      expect(await terminal.exitCode).toBe(0);
      expect(terminal.text()).toContain("Heard more.");
    },
  );
});
