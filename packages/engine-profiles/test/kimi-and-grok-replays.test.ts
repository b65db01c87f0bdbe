import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type QuestionRequest, type ToolCall } from "@rollcall/acp-client";
import { replayAgent } from "@rollcall/acp-testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectOptions, type EngineOptions, type EngineProfile, grok, kimi } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { runTurn } from "./support/scripted-engine.js";

const noBridges = { files: false, terminal: false };
const failingLine = "echo this line is too long for a summary to hold; exit 3";

/** The transcripts are of the real programs, and come from tests/agents/record-transcripts.ts. */
async function replay(profile: EngineProfile, name: string, options: EngineOptions) {
  const cwd = temporaryFolder();
  const { command, args } = replayAgent(new URL(`fixtures/${profile.id}-${name}.jsonl`, import.meta.url));
  const agent = await connect(await connectOptions(profile, { ...options, cwd, bin: command, args }));
  onTestFinished(() => agent.close());
  return { agent, cwd };
}

async function replayTools(profile: EngineProfile, name: string, options: EngineOptions) {
  const { agent, cwd } = await replay(profile, name, options);
  const [notes, fresh] = [join(cwd, "notes.txt"), join(cwd, "new.txt")];
  writeFileSync(notes, "alpha\nbeta\n");
  const judged: ToolCall[] = [];
  const session = await agent.newSession({
    onPermission({ call }) {
      judged.push(call);
      return call.command?.startsWith("rm") ? "deny" : "allow";
    },
  });
  const { toolCalls, denied, events, usage } = await runTurn(session);

  const asked = [
    { kind: "edit", paths: [notes], diffs: [{ path: notes, oldText: "beta", newText: "gamma" }] },
    { kind: "edit", paths: [fresh], diffs: [{ path: fresh, newText: "fresh\n" }] },
    { kind: "execute", command: failingLine, input: { command: failingLine } },
    { kind: "execute", command: "rm notes.txt" },
  ];
  expect(judged).toMatchObject(asked);
  expect(judged.filter(({ output }) => output !== undefined)).toEqual([]);
  expect(toolCalls).toMatchObject([
    { kind: "read", status: "completed", paths: [notes], output: expect.stringContaining("alpha") },
    { ...asked[0], status: "completed" },
    { ...asked[1], status: "completed" },
    { ...asked[2], status: "failed", exitCode: 3, output: expect.stringMatching(/^this line is too long/) },
    { ...asked[3], status: "failed" },
  ]);
  expect(denied).toEqual(toolCalls.slice(-1));
  // The warning that the file bridge is off is ours, and has no frame behind it.
  expect(events.filter(({ type, raw }) => type === "notice" && raw)).toEqual([]);
  return { agent, names: toolCalls.map(({ name }) => name), usage, notes };
}

describe.each([
  {
    profile: kimi,
    version: "2.1.0",
    names: ["Read", "Edit", "Write", "Bash", "Bash"],
    usage: undefined,
    cause: "no answer after a tool call",
  },
  {
    profile: grok,
    version: "1.0.41",
    names: ["read_file", "search_replace", "write", "run_terminal_command", "run_terminal_command"],
    usage: expect.objectContaining({ inputTokens: 5 * 1200, outputTokens: 5 * 34 }),
    cause: "status 500",
  },
])("a recording of $profile.label", ({ profile, version, names, usage, cause }) => {
  it("gives whole tool calls, also before they are judged", async () => {
    const played = await replayTools(profile, "tools-local", noBridges);
    expect(played).toMatchObject({ names, usage });
    expect(played.agent.info.version).toBe(version);
    expect(played.agent.capabilities.promptImage).toBe(true);
  });

  // The recording has the terminal bridge run bash by its path on Linux.
  it.runIf(process.platform === "linux")("gives the same calls through the bridges", async () => {
    const played = await replayTools(profile, "tools-bridged", {});
    expect(played).toMatchObject({ names, usage });
    expect(readFileSync(played.notes, "utf8")).toBe("alpha\ngamma\n");
  });

  it("puts a question and a plan to the one handler", async () => {
    const { agent } = await replay(profile, "plan", noBridges);
    const asked: QuestionRequest[] = [];
    const session = await agent.newSession({
      mode: "plan",
      onQuestion(request) {
        asked.push(request);
        const answer = request.kind === "plan" ? "Approve" : "Blue";
        return Object.fromEntries(request.questions.map(({ id }) => [id, answer]));
      },
    });
    expect((await runTurn(session)).outcome).toBe("completed");
    expect(asked).toMatchObject([
      {
        kind: "question",
        questions: [{ text: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] }],
      },
      { kind: "plan", plan: "# Plan\n" },
    ]);
    expect(asked[1]?.questions[0]?.options.filter(({ approves }) => approves)).toMatchObject([
      { label: "Approve" },
    ]);
    expect(session.mode).toBe("default");
  });

  it("fails when the provider does after a tool call", async () => {
    const { agent } = await replay(profile, "failure", noBridges);
    await expect(runTurn(await agent.newSession())).rejects.toMatchObject({
      code: "agent-error",
      message: expect.stringContaining(cause),
      partial: { toolCalls: [{ kind: "read" }] },
    });
  });
});
