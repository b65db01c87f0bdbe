import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@rollcall/acp-client";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { describe, expect, it, vi } from "vitest";
import { cliPath, type EngineLab, labFor, realEngines } from "./harness.js";
import { planTools } from "./plan-tools.js";
import { type SdkEditor, withSdkEditor } from "./sdk-editor.js";

const bridge = (...args: string[]) => [process.execPath, cliPath, "bridge", ...args];
const placeOf = (lab: EngineLab) => ({ cwd: lab.workspace, env: lab.cliEnv });
const noneLeft = (lab: EngineLab) =>
  vi.waitFor(async () => expect(await lab.processes()).toEqual([]), { timeout: 60_000, interval: 100 });

function acpx(lab: EngineLab, argv: string[], prompt: string) {
  const agent = argv.map((word) => `"${word}"`).join(" ");
  const args = ["--agent", agent, "--approve-all", "--format", "quiet", "--timeout", "120", "exec", prompt];
  return execa("acpx", args, { ...placeOf(lab), extendEnv: false, reject: false, stdin: "ignore" });
}

function saidTo({ updates }: SdkEditor): string {
  const texts = updates.map((update) =>
    update.sessionUpdate === "agent_message_chunk" && update.content.type === "text"
      ? update.content.text
      : "",
  );
  return texts.join("");
}

const engines = Object.entries(planTools).filter(([id]) => realEngines.includes(id));

describe.concurrent.each(engines)("%s through the bridge", (id, { planFileIn, presentPlan }) => {
  it("gives the official SDK's client a tool turn, a question, a plan review and a failure", async (test) => {
    const lab = await labFor(id, test);
    const { tools } = lab.recipe;
    const exitCode = await withSdkEditor(bridge(id, ...lab.endpointFlags), placeOf(lab), async (editor) => {
      const play = async (press: string | undefined, ...steps: Parameters<typeof lab.model.script>) => {
        const { prompt, requests } = lab.model.script(...steps);
        editor.press = press;
        expect(await editor.prompt(prompt)).toMatchObject({ stopReason: "end_turn" });
        return requests.flatMap(({ toolResults }) => toolResults).join("\n");
      };
      expect(editor.capabilities).toMatchObject({
        promptCapabilities: { image: true },
        mcpCapabilities: { sse: lab.profile.capabilities.mcpSse === true },
      });

      const file = join(lab.workspace, "note.txt");
      await play(undefined, { tool: tools.write(file, "one\n") }, { text: "Written" });
      expect({ said: saidTo(editor), written: editor.written }).toEqual({ said: "Written", written: [file] });
      expect(readFileSync(file, "utf8")).toBe("one\n");
      expect(editor.asked).toHaveLength(lab.profile.dialect?.editsUnasked ? 0 : 1);

      const question = tools.question?.("Which colour?", ["Red", "Blue"]);
      if (!question) throw new Error("The recipe has no question.");
      expect(await play("Blue", { tool: question })).toContain("Blue");

      // This editor refuses the plan's file, which lies outside its project.
      await editor.setMode("plan");
      const painted = join(lab.workspace, "paint.txt");
      await play(
        undefined,
        ({ body }) => ({ tool: tools.write(planFileIn(body), "# Plan\n\nPaint it blue.\n") }),
        { tool: presentPlan },
        { tool: tools.write(painted, "blue") },
      );
      expect(JSON.stringify(editor.asked)).toContain("Paint it blue.");
      expect(readFileSync(painted, "utf8")).toBe("blue");

      await expect(editor.prompt(lab.model.script({ status: 400 }).prompt)).rejects.toMatchObject({
        code: -32603,
      });
    });
    expect(exitCode).toBe(0);
    expect(await lab.processes()).toEqual([]);
  });

  it("gives acpx a tool turn", async (test) => {
    const lab = await labFor(id, test);
    const { tools } = lab.recipe;
    const file = join(lab.workspace, "note.txt");
    const turn = lab.model.script(
      { tool: tools.write(file, "one\n") },
      { tool: tools.shell("cp note.txt copy.txt") },
      { text: "Written" },
    );
    const { exitCode, stdout, stderr } = await acpx(lab, bridge(id, ...lab.endpointFlags), turn.prompt);
    expect({ exitCode, stdout }, stderr).toEqual({ exitCode: 0, stdout: "Written" });
    expect(readFileSync(join(lab.workspace, "copy.txt"), "utf8")).toBe("one\n");
    await noneLeft(lab);
  });
});

describe.concurrent("an agent that glues terminal codes to its frames", () => {
  const title = { raw: "\x1b]0;ready\x07" };
  const glued = () => {
    const { command, args } = scriptedAgent({
      on: { initialize: [title], "session/new": [title] },
      prompt: [title, { say: "Clean" }, { raw: "\x1b[2K\x1b[1G" }],
    });
    return bridge("--", command, ...args);
  };

  it("works for the official SDK's client", async (test) => {
    const exitCode = await withSdkEditor(glued(), placeOf(await labFor("kimi", test)), async (editor) => {
      expect(await editor.prompt("Go")).toEqual({ stopReason: "end_turn" });
      expect(saidTo(editor)).toBe("Clean");
    });
    expect(exitCode).toBe(0);
  });

  it("works for acpx", async (test) => {
    const { exitCode, stdout, stderr } = await acpx(await labFor("kimi", test), glued(), "Go");
    expect({ exitCode, stdout }, stderr).toEqual({ exitCode: 0, stdout: "Clean" });
  });
});

it.for(realEngines.slice(0, 2))(
  "%s through the bridge ends a cancelled turn as cancelled",
  async (id, test) => {
    const lab = await labFor(id, test);
    const [command = "", ...args] = bridge(id, ...lab.endpointFlags);
    const agent = await connect({ command, args, ...placeOf(lab) });
    test.onTestFinished(() => agent.close());
    const turn = (await agent.newSession()).prompt(lab.model.script({ stall: "Thinking" }).prompt);
    for await (const event of turn) if (event.type === "text") turn.cancel();
    expect(await turn.result).toMatchObject({ stopReason: "cancelled" });
  },
);
