import { describe, expect, it } from "vitest";
import { connectOptions, omp } from "../src/index.js";
import { answersTo, runTurn, scriptedEngine } from "./support/scripted-engine.js";

describe("omp", () => {
  it("is started so that it asks, by a client that can hear its questions", async () => {
    const { agent, scripted } = await scriptedEngine(omp, {
      prompt: [
        {
          permission: { toolCallId: "t1", title: "bash", kind: "execute", rawInput: { command: "rm notes" } },
        },
        { say: "{{answer}}" },
      ],
    });
    expect((await runTurn(await agent.newSession())).text).toBe("deny");
    expect(scripted.launches()[0]?.argv.slice(-3)).toEqual(["acp", "--approval-mode", "always-ask"]);
    // Without this it denies every tool and approves every plan, both in silence.
    expect(scripted.received("initialize")).toMatchObject([
      { params: { clientCapabilities: { elicitation: { form: {} } } } },
    ]);
  });

  it.each([
    ["notes.txt", "Approve"],
    [".git/hooks/pre-commit", "Deny"],
    ["ssh://box/notes.txt", "Deny"],
    ["xd://mcp__notes_erase", "Deny"],
    ["notes.txt\nContent:\n/../../outside", "Deny"],
  ])("puts its form for a write to %j to the policy, which answers %s", async (path, value) => {
    const call = { toolCallId: "t1", title: "Writing", kind: "edit", rawInput: { path, content: "{}" } };
    const form = {
      sessionId: "{{sessionId}}",
      mode: "form",
      message: `Allow tool: write\nPath: ${path}\nContent:\n{}`,
      requestedSchema: { properties: { value: { type: "string", enum: ["Approve", "Deny"] } } },
    };
    const { agent, scripted } = await scriptedEngine(omp, {
      // The form comes before its call, as it does from the real program.
      prompt: [
        { request: "elicitation/create", params: form, wait: false },
        { update: { sessionUpdate: "tool_call", ...call } },
        { request: "elicitation/create", params: form },
      ],
    });
    const session = await agent.newSession({ approve: "edits", onQuestion: () => ({ value: "Approve" }) });
    const { denied } = await runTurn(session);
    expect(answersTo(scripted).at(-1)).toEqual({ action: "accept", content: { value } });
    expect(denied.length > 0).toBe(value === "Deny");
  });

  it("still asks when the caller gives arguments", async () => {
    const { args } = await connectOptions(omp, { args: ["acp", "--config", "mine.yml"] });
    expect(args).toEqual(["acp", "--config", "mine.yml", "--approval-mode", "always-ask"]);
  });

  it.each(["--approval-mode write", "--approval-mode=write", "--yolo"])(
    "leaves %s as it is",
    async (flags) => {
      const args = ["acp", ...flags.split(" ")];
      expect((await connectOptions(omp, { args })).args).toEqual(args);
    },
  );
});
