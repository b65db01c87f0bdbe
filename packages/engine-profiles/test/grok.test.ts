import { join } from "node:path";
import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { connectOptions, grok } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

function complete(stopReason: string, promptId = "{{params._meta.promptId}}"): Step {
  return {
    notify: "_x.ai/session/prompt_complete",
    params: { sessionId: "{{sessionId}}", promptId, stopReason },
  };
}

describe("Grok", () => {
  it("has its turn ended by its completion signal when the response is lost", async () => {
    const { agent } = await scriptedEngine(grok, {
      prompt: [{ say: "Hello" }, complete("end_turn"), { hang: true }],
    });
    expect(await runTurn(await agent.newSession())).toMatchObject({ outcome: "completed", text: "Hello" });
  });

  it("does not have it ended by the signal of another turn", async () => {
    const { agent } = await scriptedEngine(grok, {
      prompt: [
        complete("cancelled", "an-earlier-turn"),
        { say: "Hello" },
        complete("end_turn"),
        { hang: true },
      ],
    });
    expect((await runTurn(await agent.newSession())).outcome).toBe("completed");
  });

  it("fails with the cause when the lost response was an error", async () => {
    const update = { sessionUpdate: "retry_state", type: "failed", message: "Unauthorized (401)" };
    const { agent } = await scriptedEngine(grok, {
      prompt: [
        { notify: "_x.ai/session_notification", params: { sessionId: "{{sessionId}}", update } },
        complete("error"),
        { hang: true },
      ],
    });
    await expect(runTurn(await agent.newSession())).rejects.toMatchObject({
      code: "auth-required",
      message: expect.stringContaining("Unauthorized (401)"),
    });
  });

  it("has not failed when a search finds nothing", async () => {
    const call = {
      toolCallId: "t1",
      title: "grep",
      kind: "search",
      status: "completed",
      rawOutput: { exit_code: 1 },
    };
    const { agent } = await scriptedEngine(grok, {
      prompt: [{ update: { sessionUpdate: "tool_call", ...call } }],
    });
    expect((await runTurn(await agent.newSession())).toolCalls).toMatchObject([{ status: "completed" }]);
  });

  it("is given no way to the user's account along with an endpoint", async () => {
    const stateDir = temporaryFolder();
    const own = {
      GROK_HOME: "mine",
      GROK_AUTH: "{}",
      GROK_AUTH_PROVIDER_COMMAND: "print-token",
      XAI_API_KEY: "own",
    };
    const endpoint = { url: "http://127.0.0.1:1/v1", model: "m" };
    const { env } = await connectOptions(grok, { env: own, passEnv: "all", stateDir, endpoint });
    expect(env).toMatchObject({
      GROK_HOME: join(stateDir, "engines", "grok", "home"),
      GROK_AUTH: undefined,
      GROK_AUTH_PROVIDER_COMMAND: undefined,
      XAI_API_KEY: "no-key",
    });
  });
});
