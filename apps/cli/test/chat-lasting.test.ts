import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createRuntime } from "@rollcall/acp-runtime";
import { type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { History } from "../src/chat/history.js";
import { cliPath, rollcall, scratch } from "./rollcall.js";
import { command, edit } from "./steps.js";
import { inPseudoTerminal, keys, noTerminal } from "./terminal.js";

const on = (text: string, ...steps: Step[]): Step => ({ if: "text", equals: text, steps });
const long = Array.from({ length: 90 }, (_, index) => `line ${index}\n`).join("");
const key = "house-key-7c1d94e2";

function setUp() {
  const cwd = scratch({ "note.txt": "NOTE" });
  const availableCommands = Array.from({ length: 100 }, (_, n) => ({
    name: `skill${n}`,
    description: "A skill",
  }));
  const first = scriptedAgent({
    capabilities: "all",
    models: ["small", "large"],
    on: { "session/new": [{ update: { sessionUpdate: "available_commands_update", availableCommands } }] },
    prompt: [
      { say: "First heard it." },
      on(
        "write",
        { permission: edit("long.txt", null, long) },
        { writeFile: join(cwd, "long.txt"), text: long },
      ),
    ],
  });
  const second = scriptedAgent({
    capabilities: "all",
    prompt: [{ permission: command("rm x") }, { say: "Second got {{answer}}." }],
  });
  const engines = {
    first: { command: first.command, args: first.args },
    second: { command: second.command, args: second.args },
    broken: { command: "sh", args: ["-c", "exit 3"] },
  };
  const home = scratch({
    "config.jsonc": JSON.stringify({ engines }),
    "my editor": `grep -q fail "$1" && exit 1; printf 'about @note.txt\\r\\nthanks\\r\\n' >> "$1"`,
    // It waits for a line from the terminal, and outlives Ctrl-C, as less does.
    pager: `trap '' INT; cat > "$HOME/paged"; echo Paging; read line < /dev/tty`,
  });
  const env = { HOME: home, ROLLCALL_HOME: home, ROLLCALL_API_KEY: key };
  const programs = { EDITOR: `sh "${home}/my editor"`, PAGER: `sh "${home}/pager"` };

  function chat(args: string) {
    const line = `sh -c 'stty rows 24; exec "$0" "$@"' "${process.execPath}" "${cliPath}" chat ${args}`;
    const terminal = inPseudoTerminal(line, { cwd, env: { ...env, ...programs }, columns: 80 });
    async function press(typed: string, ...awaited: string[]) {
      terminal.type(typed);
      for (const text of awaited) await terminal.waitFor(text);
    }
    const say = (typed: string, ...awaited: string[]) => press(typed + keys.enter, ...awaited, "› ");
    return { terminal, press, say };
  }
  return { cwd, home, env, first, second, chat };
}

describe.skipIf(noTerminal)(`chat at a terminal${noTerminal ? ` (${noTerminal})` : ""}`, () => {
  it("fits the screen, uses the editor and the pager, changes engine, and is there the next time", async () => {
    const { cwd, home, env, first, second, chat } = setUp();
    await execa("git", ["init", "--quiet"], { cwd });
    const sent = (agent: typeof first) => JSON.stringify(agent.received("session/prompt").at(-1)?.params);
    const paged = () => readFileSync(join(home, "paged"), "utf8");
    const { terminal, press, say } = chat("first --model large --deny execute:rm");
    const rowsSince = (text: string) => terminal.text().split(text).at(-1)?.split("\n") ?? [];
    await press("", "Stored as chat-", "› ");

    await press("Tell me\x07", "… about @note.txt", "thanks");
    await say("!", "completed");
    expect(sent(first)).toMatch(/"Tell me\\nabout @note.txt\\nthanks!"/);
    expect(sent(first)).toContain("NOTE");
    await press("fail\x18\x05", "the message is as it was", "› ", "fail");
    await say("ure", "completed");
    expect(sent(first)).toContain('"failure"');
    await say(`/edit Again`, "Again");
    await press("", "thanks");
    await press(keys.ctrlC, "› ");

    await say("/help", "/engine", "The agent has 100 commands");
    expect(rowsSince("/help\n").length).toBeLessThanOrEqual(24);
    expect(Math.max(...rowsSince("/help\n").map((row) => row.length))).toBeLessThanOrEqual(80);

    await press(`write${keys.enter}`, "long.txt", "more lines", "Show the whole change", "└");
    expect(rowsSince("long.txt").length).toBeLessThanOrEqual(24);
    await press(keys.down + keys.down + keys.enter, "Paging");
    expect(paged()).toMatch(/long\.txt[^]*line 0[^]*line 89/);
    await press(keys.enter, "Deny");
    await press("y", "completed", "› ");
    await press(`/diff${keys.enter}`, "Paging");
    expect(paged()).toMatch(/^.*long\.txt.*new[^]*line 89[^]*1 file \+90/);
    await press(keys.ctrlC, "^C");
    await say("");

    await say("/engine", "This chat is on first", "second");
    await say("/engine broken", "error:");
    await say(`Use ${key}`, "First heard it.", "completed");
    await say("/engine second", "This chat is now on", "4 turns");
    await say("Go on", "Second got deny.", "completed");
    expect(sent(second)).toMatch(/Tell me.*First heard it.*Go on/);
    expect(first.running()).toEqual([]);
    await press(keys.ctrlD, "To come back: rollcall chat --session chat-");

    const killed = chat("first");
    await killed.press("", "› ");
    const [name = ""] = /chat-\w{6}/.exec(killed.terminal.text()) ?? [];
    process.kill(
      Number((await createRuntime({ stateDir: join(home, "state") }).status(name)).pid),
      "SIGKILL",
    );
    await killed.terminal.exitCode;

    const again = chat("--continue");
    await again.press("", "The last of 5 turns", "› ");
    await again.say("/save moved", "Stored as moved");
    await again.press(keys.ctrlD, "--session moved");

    const other = chat("first");
    await other.press("", "› ");
    await other.press(keys.up.repeat(3), "/save moved", "Go on", "/engine second");
    await other.press(keys.up, "/engine broken");
    await other.press(keys.ctrlC, "› ");
    other.terminal.type(keys.ctrlD);
    expect(await other.terminal.exitCode).toBe(0);

    const history = join(home, "state", "chat-history.v1.jsonl");
    expect(statSync(history).mode & 0o777).toBe(0o600);
    expect(readFileSync(history, "utf8")).not.toContain(key);
    // Neither a chat without a turn nor the move that failed has left a log.
    const { stdout } = await rollcall(["sessions", "list", "--json"], { env });
    expect(JSON.parse(stdout)).toMatchObject([{ name: "moved", engine: "second", turnCount: 5 }]);
  });

  it("runs with a warning where nothing can be stored", async () => {
    const { home, chat } = setUp();
    mkdirSync(join(home, "state"));
    writeFileSync(join(home, "state", "conversations"), "");
    const { terminal, press, say } = chat("first");
    await press("", "This chat is not stored", "› ");
    await say("Hello", "First heard it.", "completed");
    terminal.type(keys.ctrlD);
    expect(await terminal.exitCode).toBe(0);
    expect(terminal.text()).not.toMatch(/Stored as|To come back/);
  });
});

describe("the history", () => {
  it.for([
    "Use sk-abcdefghijklmnop1234",
    "Try postgres://me:hunter2@db/app",
    "export DB_PASSWORD=hunter2",
    'Send {"apiKey": "9f8e7d6c5b4a"}',
    "curl -H 'Authorization: Bearer 9f8e7d6c5b4a3210'",
    "-----BEGIN OPENSSH PRIVATE KEY-----\nabc",
  ])("leaves out %j", (message) => {
    const history = new History(scratch());
    for (const text of ["Sort by key: name", message, "Why is\nthe token wrong?"]) history.add(text);
    expect(history.read()).toEqual(["Sort by key: name", "Why is\nthe token wrong?"]);
  });

  it("stays short, and passes over a line that a crash cut", () => {
    const folder = scratch();
    const file = join(folder, "chat-history.v1.jsonl");
    writeFileSync(file, `${'{"text":"old"}\n'.repeat(1200)}{"te\n{"text":"new"}\n`);
    expect(new History(folder).read().slice(-2)).toEqual(["old", "new"]);
    expect(readFileSync(file, "utf8").trimEnd().split("\n")).toHaveLength(500);
    expect(readdirSync(folder)).toHaveLength(1);
  });
});
