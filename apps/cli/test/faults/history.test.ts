import type { Step } from "@rollcall/acp-testkit";
import { describe, expect } from "vitest";
import { containing, type Fault, testFaults } from "./cases.js";

const oldAnswer = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Old answer" } };
const marked: Step = { update: { ...oldAnswer, _meta: { isReplay: true } } };

/** A second turn whose output must be its own, and which must come back in the stated way. */
function comesBack(via: "load" | "replay", load: Step[], reason = ""): Fault {
  return {
    earlier: "Remember amber",
    capabilities: ["loadSession"],
    on: { "session/load": load },
    prompt: [{ if: "launch", equals: 1, steps: [{ update: oldAnswer }], else: [{ say: "New answer" }] }],
    last: { outcome: "completed", text: "New answer" },
    check({ events, agent }) {
      expect(events[0]).toMatchObject({ continuation: { via }, text: containing(reason) });
      expect(JSON.stringify(events)).not.toContain("Old answer");
      const prompt = JSON.stringify(agent.received("session/prompt").at(-1));
      expect(/Remember amber.*Old answer/.test(prompt)).toBe(via === "replay");
    },
  };
}

describe("replayed history is no new output", () => {
  testFaults({
    "when it comes before the response": comesBack("load", [{ update: oldAnswer }, { result: {} }]),
    "when it comes after the response": comesBack("load", [
      { together: [{ result: {} }, { update: oldAnswer }] },
    ]),
    "when it is marked, and comes as late as the next turn": {
      ...comesBack("load", [marked, { result: {} }]),
      prompt: [
        { if: "launch", equals: 1, steps: [{ update: oldAnswer }], else: [marked, { say: "New answer" }] },
      ],
    },
    "when the response never comes": {
      ...comesBack("replay", [marked, { hang: true }], "did not answer session/load"),
      engine: "mine",
      entry: { timeouts: { sessionMs: 3000 } },
    },
  });
});

describe("a lost session is replayed from the log, with the reason", () => {
  testFaults({
    "when the load fails": comesBack(
      "replay",
      [{ error: { code: -32603, message: "No such file" } }],
      "No such file",
    ),
    "when the load succeeds and restores nothing": comesBack(
      "replay",
      [{ result: {} }],
      "did not show any history",
    ),
    "when the load kills the agent": comesBack("replay", [{ exit: 1 }], "exited with code 1"),
    "when the agent cannot load": { ...comesBack("replay", [], "load is not offered"), capabilities: [] },
  });
});
