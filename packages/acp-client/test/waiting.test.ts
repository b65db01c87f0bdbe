import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { failureOf, open, patiently } from "./support/rig.js";
import { end } from "./support/steps.js";

const never = () => new Promise(() => {});
const saysAndEnds = [{ together: [{ say: "Hi" }, end()] }];

describe("a consumer that waits for another turn of the same agent", () => {
  it("gets it, though its own events pile up", async () => {
    const { agent, session } = await open({ prompt: [{ flood: 2000, text: "x" }] }, {}, { tap: undefined });
    const reviewer = await agent.newSession();
    let [seen, review] = [0, ""];
    for await (const _ of session.prompt("Go")) {
      if (++seen === 1) review = (await reviewer.prompt("Review").result).text;
    }
    expect([seen, review.length]).toEqual([2000, 2000]);
  });

  it("gets it in the session's own listener", async () => {
    const prompt = [[...saysAndEnds, { waitFor: "_go" }, { say: "Later" }], [{ say: "Reply" }]];
    let reply: string | undefined;
    const onEvent = async () => {
      reply = (await session.prompt("And?").result).text;
    };
    const { agent, session } = await open({ prompt }, { onEvent });
    await session.prompt("Go").result;
    agent.notify("_go");
    await expect.poll(() => reply, patiently).toBe("Reply");
  });
});

describe("a promise that a turn's listener returns for the last event", () => {
  it("fails the turn when it rejects", async () => {
    const { session } = await open({ prompt: saysAndEnds });
    const onEvent = () => sleep(50).then(() => Promise.reject(new Error("The disk is full")));
    expect((await failureOf(session.prompt("Go", { onEvent }).result)).code).toBe("handler-failed");
  });

  it("does not keep the session from closing", async () => {
    const { session } = await open({ prompt: saysAndEnds });
    const onEvent = () =>
      sleep(50)
        .then(() => session.close())
        .then(never);
    expect((await session.prompt("Go", { onEvent }).result).text).toBe("Hi");
  });
});

it("ends a turn that is cancelled during a login at once, and does not send it again", async () => {
  const script = {
    authMethods: [{ id: "cached", name: "Cached" }],
    prompt: [[{ error: { code: -32000, message: "Log in" } }], [{ say: "Ran" }]],
    on: { authenticate: [{ waitFor: "_go" }] },
  };
  const { agent, session, sent } = await open(script, {}, { dialect: { authMethods: ["cached"] } });
  const turn = session.prompt("Go");
  await expect.poll(() => sent("authenticate"), patiently).toHaveLength(1);
  turn.cancel();
  expect((await turn.result).outcome).toBe("cancelled");
  agent.notify("_go");
  expect((await session.prompt("Next").result).text).toBe("Ran");
  expect(sent("session/prompt")).toHaveLength(2);
});

it.for(["readFailure", "readUsage"])("fails the turn, and no later one, when %s throws", async (hook) => {
  let calls = 0;
  const throwOnce = () => {
    if (calls++ === 0) throw new Error("A fault in the profile");
  };
  const { session } = await open({}, {}, { dialect: { [hook]: throwOnce } });
  expect(await failureOf(session.prompt("One").result)).toMatchObject({
    code: "handler-failed",
    partial: { text: "One" },
  });
  expect((await session.prompt("Two").result).text).toBe("Two");
});
