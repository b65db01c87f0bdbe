import type { Step } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import type { Dialect } from "../src/index.js";
import { open } from "./support/rig.js";
import { ask } from "./support/steps.js";

const poll: Dialect["steering"] = { by: "poll", method: "_drain", answer: (texts) => ({ texts }) };

/** Steers once the agent has said its first word. */
async function steered(prompt: Step[][], steering: Dialect["steering"]) {
  const { agent, session, sent } = await open({ prompt }, {}, { dialect: { steering } });
  const turn = session.prompt("Go");
  const events = turn[Symbol.asyncIterator]();
  await events.next();
  await events.return?.();
  const delivery = await turn.steer?.("More");
  agent.notify("_go");
  return { delivery, text: (await turn.result).text, prompts: sent("session/prompt").length };
}

const begin: Step[] = [{ say: "First" }, { waitFor: "_go" }];

it("gives a message to an agent that asks for it", async () => {
  const prompt = [[...begin, ask("_drain", {}), { say: " {{answer.result.texts.0}}" }]];
  expect(await steered(prompt, poll)).toEqual({ delivery: "injected", text: "First More", prompts: 1 });
});

it("goes on with the same turn when the agent ends without asking", async () => {
  const result = await steered([begin, [{ say: "{{text}}" }]], poll);
  expect(result).toEqual({ delivery: "injected", text: "First\n\nMore", prompts: 2 });
});

it("says so when the turn ends before the agent has asked for the message", async () => {
  const prompt = [...begin, { result: { stopReason: "max_tokens" } }];
  const { agent, session } = await open({ prompt }, {}, { dialect: { steering: poll } });
  const turn = session.prompt("Go");
  const notices: string[] = [];
  for await (const event of turn) {
    if (event.type === "notice") notices.push(event.text);
    if (event.type === "text" && (await turn.steer?.("More"))) agent.notify("_go");
  }
  expect(notices).toEqual(["The turn ended before the agent had read this message: More"]);
});

it("waits for a second prompt that has joined the turn", async () => {
  const result = await steered([begin, [{ sleep: 300 }, { say: " {{text}}" }]], { by: "prompt" });
  expect(result).toEqual({ delivery: "injected", text: "First More", prompts: 2 });
});

it("queues a message when the agent does not know the request", async () => {
  const steering = { by: "request", method: "_steer", params: () => ({}), wasInjected: () => true } as const;
  expect(await steered([begin, [{ say: "Next" }]], steering)).toMatchObject({
    delivery: "queued",
    text: "First",
  });
});
