import { join } from "node:path";
import { connect, type Session } from "@rollcall/acp-client";
import { replayAgent } from "@rollcall/acp-testkit";
import { expect, it, onTestFinished } from "vitest";
import { claude, codex, connectOptions, copilot, gemini, opencode, qwen } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { person } from "./support/person.js";
import { runTurn } from "./support/scripted-engine.js";

const planMode = (session: Session) => session.setMode("plan");
const usual = { version: 1, read: "alpha\nbeta", requestsCounted: 5, asks: false };
const ofClaude = { ...usual, profile: claude, asks: true, startPlan: planMode, plan: "# Plan\n" };
const ofCodex = {
  ...ofClaude,
  profile: codex,
  startPlan: (session: Session) => session.setConfig("collaboration_mode", "plan"),
};

// The transcripts are of the real programs, and come from tests/agents/record-sessions.ts.
const recordings = [
  ofClaude,
  { ...ofClaude, version: 2 },
  ofCodex,
  { ...ofCodex, version: 2 },
  { ...usual, profile: gemini, read: undefined, startPlan: planMode, plan: "plans/plan.md" },
  { ...usual, profile: opencode, requestsCounted: 1 },
  { ...usual, profile: qwen, asks: true, startPlan: planMode, plan: "# Plan\n" },
  { ...usual, profile: copilot },
];

it.each(recordings)("reads a recorded session of $profile.label over v$version", async (recording) => {
  const { profile, version } = recording;
  const cwd = temporaryFolder();
  const [notes, fresh] = [join(cwd, "notes.txt"), join(cwd, "new.txt")];
  const { command, args } = replayAgent(new URL(`fixtures/${profile.id}-v${version}.jsonl`, import.meta.url));
  const agent = await connect(
    await connectOptions(profile, { cwd, bin: command, args, protocolVersion: version }),
  );
  onTestFinished(() => agent.close());
  const { handlers, judged, asked } = person();
  const session = await agent.newSession(handlers);
  expect(agent.protocolVersion).toBe(version);

  const worked = await runTurn(session);
  const changes = [
    { kind: "edit", paths: [notes], diffs: [expect.objectContaining({ path: notes })] },
    { kind: "edit", paths: [fresh], diffs: [expect.objectContaining({ path: fresh })] },
    { kind: "execute", command: "sh fail.sh", input: { command: "sh fail.sh" } },
  ];
  expect(judged).toMatchObject(changes);
  expect(judged.map(({ diffs: [diff] }) => diff?.newText ?? diff?.patch)).toEqual([
    expect.stringContaining("gamma"),
    expect.stringContaining("fresh"),
    undefined,
  ]);
  expect(worked.toolCalls).toMatchObject([
    { kind: "read", status: "completed", paths: [notes] },
    { ...changes[0], status: "completed" },
    { ...changes[1], status: "completed" },
    { ...changes[2], status: "failed", exitCode: 3 },
  ]);
  const outputs = worked.toolCalls.map(({ output }) => output?.trimEnd());
  expect([outputs[0], outputs[3]]).toEqual([recording.read, "failing"]);
  expect(worked).toMatchObject({ outcome: "completed", text: "Done." });
  expect(worked.usage?.inputTokens).toBe(recording.requestsCounted * 1200);
  expect((await runTurn(session)).usage).toMatchObject({ inputTokens: 1200, outputTokens: 34 });

  const refused = await runTurn(session);
  expect(refused.denied).toMatchObject([{ command: "rm notes.txt", status: "failed" }]);

  if (recording.asks) {
    await runTurn(session);
    expect(asked.splice(0)).toMatchObject([
      { kind: "question", questions: [{ text: "Which colour?", freeText: true }] },
    ]);
  }
  if ("startPlan" in recording) {
    await recording.startPlan(session);
    await runTurn(session);
    // One way to approve: the others would stop the engine from asking.
    const options = [{ approves: true }, { approves: false }];
    expect(asked).toMatchObject([
      { kind: "plan", plan: expect.stringContaining(recording.plan), questions: [{ options }] },
    ]);
    expect(session.mode).not.toBe("plan");
  }

  await expect(runTurn(session)).rejects.toMatchObject({ code: "auth-required", partial: { text: "" } });
});
