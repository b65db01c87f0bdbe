import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { rollcall, scratch } from "../rollcall.js";
import { bridge } from "../steps.js";
import { asEngine, containing, testFaults } from "./cases.js";

describe("a vendor's own signal that a turn is over", () => {
  const complete: Step = {
    notify: "_x.ai/session/prompt_complete",
    params: { sessionId: "{{sessionId}}", stopReason: "end_turn" },
  };
  const oneResponse: Step = {
    notify: "_x.ai/session_notification",
    params: { sessionId: "{{sessionId}}", update: { sessionUpdate: "response_completed" } },
  };

  testFaults({
    "ends a turn whose response is lost": {
      engine: "grok",
      prompt: [{ say: "Done" }, complete, { hang: true }],
      last: { outcome: "completed", text: "Done" },
    },
    "leaves room for a response that holds the error": {
      engine: "grok",
      prompt: [{ together: [complete, { error: { code: -32603, message: "Quota used up" } }] }],
      exitCode: 1,
      last: { code: "agent-error", message: containing("Quota used up") },
    },
    "is not the end of one model response": {
      engine: "grok",
      prompt: [{ say: "One" }, oneResponse, { sleep: 3000 }, { say: " and two" }],
      last: { outcome: "completed", text: "One and two" },
    },
  });
});

describe("a session that needs a login", () => {
  const refuse = [{ error: { code: -32000, message: "Authentication required" } }];
  const browser = { id: "grok.com", name: "Browser" };
  const authMethods = [browser, { id: "cached_token", name: "Cached" }];

  testFaults({
    "gets it by the method that needs no person": {
      engine: "grok",
      authMethods,
      on: { "session/new": [refuse, []] },
      last: { outcome: "completed" },
      check: ({ agent }) =>
        expect(agent.received("authenticate").map(({ params }) => params?.methodId)).toEqual([
          "cached_token",
        ]),
    },
    "is tried twice and no more": {
      engine: "grok",
      authMethods,
      on: { "session/new": refuse },
      exitCode: 5,
      last: { code: "auth-required", hint: containing("grok login") },
      check: ({ agent }) => expect(agent.received("session/new")).toHaveLength(2),
    },
  });

  it.concurrent.for([["probe"], ["doctor"], ["run", "Hello"]])(
    "opens no browser for %s",
    async ([name = "", ...rest]) => {
      const agent = scriptedAgent({
        authMethods: [browser],
        on: { "session/new": refuse, authenticate: [{ hang: true }] },
      });
      await rollcall([name, ...asEngine("grok", agent), ...rest]);
      expect(agent.received("initialize")).not.toEqual([]);
      expect(agent.received("authenticate")).toEqual([]);
    },
  );
});

describe("what is declared and what works", () => {
  const image = { engine: "grok", files: { "shot.png": "pixels" }, flags: ["--attach", "shot.png"] };

  testFaults({
    "a version that is known to take images unadvertised gets them": {
      ...image,
      on: { initialize: [{ result: { protocolVersion: 1, _meta: { agentVersion: "1.0.0" } } }] },
      last: { outcome: "completed" },
      check: ({ agent }) =>
        expect(agent.received("session/prompt")[0]?.params).toHaveProperty("prompt.1.type", "image"),
    },
    "an older one is refused them": {
      ...image,
      on: { initialize: [{ result: { protocolVersion: 1, _meta: { agentVersion: "0.9.0" } } }] },
      exitCode: 2,
      last: { code: "unsupported" },
    },
  });

  it("the probe shows an agent the same client as a turn does", async () => {
    const agent = scriptedAgent();
    await rollcall(["probe", ...asEngine("kimi", agent)]);
    await rollcall(["run", ...asEngine("kimi", agent), "Hello"]);
    const [probed, run] = agent.received("initialize");
    expect(probed?.params).toHaveProperty("clientCapabilities.terminal", true);
    expect(probed?.params).toEqual(run?.params);
  });
});

describe("an engine's own folder", () => {
  const KIMI_CODE_HOME = scratch({ "config.toml": "before" });
  const plan = join(KIMI_CODE_HOME, "sessions/a/b/agents/main/plans/p.md");
  const write = (path: string) => bridge("fs/write_text_file", { path, content: "after" });

  testFaults({
    "takes its plan, and keeps its config": {
      engine: "kimi",
      env: { KIMI_CODE_HOME },
      flags: ["--approve", "all"],
      prompt: [write(plan), write(join(KIMI_CODE_HOME, "config.toml")), { say: "{{answer.error.message}}" }],
      last: { text: containing("outside") },
      check() {
        expect(readFileSync(plan, "utf8")).toBe("after");
        expect(readFileSync(join(KIMI_CODE_HOME, "config.toml"), "utf8")).toBe("before");
      },
    },
  });
});
