import { join } from "node:path";
import type { ToolCall } from "@rollcall/acp-client";
import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { connectOptions, kimi } from "../src/index.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

function request(title: string, text: string) {
  return { toolCallId: `0:${text}`, title, content: [{ type: "content", content: { type: "text", text } }] };
}

function unannounced(tool: string, summary: string): Step {
  return { permission: request(tool, `Requesting approval to ${summary}`) };
}

describe("Kimi", () => {
  it("has a call that it never announced read from the summary, unless that is cut short", async () => {
    const { agent, cwd } = await scriptedEngine(kimi, {
      prompt: [
        unannounced("Bash", "Running: npm test"),
        unannounced("Bash", `Running: ${"npm test".padEnd(50)}…`),
        unannounced("Write", "Writing notes.txt"),
        unannounced("mcp__tool", "Running: npm test"),
        { say: "Done." },
      ],
    });
    const judged: ToolCall[] = [];
    const session = await agent.newSession({
      approve: "none",
      onPermission: ({ call }) => (judged.push(call), "deny"),
    });
    await runTurn(session);
    expect(judged.map(({ kind, command, paths }) => [kind, command, ...paths])).toEqual([
      ["execute", "npm test"],
      // The line that was cut short is judged whole, when the terminal bridge is asked to run it.
      ["edit", undefined, join(cwd, "notes.txt")],
      ["other", undefined],
    ]);
  });

  it("has a question that comes as a permission request skipped, and not approved", async () => {
    const options = [
      { optionId: "q0_opt_0", name: "Red", kind: "allow_once" },
      { optionId: "q0_skip", name: "Skip", kind: "reject_once" },
    ];
    const { agent } = await scriptedEngine(kimi, {
      prompt: [{ permission: request("AskUserQuestion", "Which colour?"), options }, { say: "{{answer}}" }],
    });
    const { text, events } = await runTurn(await agent.newSession({ approve: "all" }));
    expect(text).toBe("q0_skip");
    expect(events[0]).toMatchObject({
      type: "question",
      request: { questions: [{ text: "Which colour?" }] },
    });
  });

  it("has its words about compaction kept out of the answer", async () => {
    const { agent } = await scriptedEngine(kimi, {
      prompt: [{ say: "Compacting conversation context…" }, { say: "Compacting is done." }],
    });
    const { text, events } = await runTurn(await agent.newSession());
    expect(text).toBe("Compacting is done.");
    expect(events[0]).toMatchObject({ type: "notice", level: "info" });
  });

  it("is given a model's name with a key, which it would pass over alone", async () => {
    const named = async (KIMI_MODEL_NAME?: string) =>
      (await connectOptions(kimi, { apiKey: "key", env: { KIMI_MODEL_NAME } })).env;
    expect(await named()).toMatchObject({ KIMI_MODEL_API_KEY: "key", KIMI_MODEL_NAME: "kimi-k3" });
    expect(await named("mine")).toMatchObject({ KIMI_MODEL_NAME: "mine" });
  });
});
