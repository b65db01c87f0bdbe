import { once } from "node:events";
import { RollcallError } from "@rollcall/acp-client";
import { expect, it } from "vitest";
import { type PromptAgentOptions, promptAgent, serveAcp } from "../src/index.js";
import { bareEditor } from "./support/editor.js";

async function served(prompt: PromptAgentOptions["prompt"]) {
  const editor = bareEditor();
  const client = serveAcp(promptAgent({ info: { name: "small", version: "1" }, prompt }), editor.streams);
  const { sessionId } = (await editor.open()).result as { sessionId: string };
  const ask = (...blocks: object[]) => editor.request("session/prompt", { sessionId, prompt: blocks });
  return { editor, client, sessionId, ask };
}

it("answers a prompt with what the function says", async () => {
  const { editor, ask } = await served(({ text, cwd, say }) => say(`${text} in ${cwd}`));
  const link = { type: "resource_link", name: "x.ts", uri: "file:///x.ts" };
  const blocks = [{ type: "text", text: "a" }, link, { type: "text", text: "b" }];
  expect((await ask(...blocks)).result).toEqual({ stopReason: "end_turn" });
  expect(editor.updates()).toMatchObject([
    { content: { text: `a[x.ts](file:///x.ts)b in ${process.cwd()}` } },
  ]);
});

it.each(["session/cancel", "session/close"])(
  "ends a turn as cancelled on %s, whatever it throws",
  async (method) => {
    const { editor, ask, sessionId } = await served(async ({ signal, say }) => {
      await Promise.all([once(signal, "abort"), say("Begun")]);
      signal.throwIfAborted();
    });
    const turn = ask();
    await editor.next("session/update");
    editor.send({ id: method === "session/close" ? 1 : undefined, method, params: { sessionId } });
    expect((await turn).result).toEqual({ stopReason: "cancelled" });
  },
);

it("answers a failure, wrong params and an unknown method with their codes, and goes on", async () => {
  const { editor, ask } = await served(() => {
    throw new RollcallError("auth-required", "No key", { hint: "Set one." });
  });
  expect((await ask()).error).toMatchObject({ code: -32000, message: "No key\nSet one." });
  expect((await editor.request("session/new")).error).toMatchObject({
    code: -32602,
    message: expect.stringContaining("cwd: expected string"),
  });
  expect((await editor.prompt()).error).toMatchObject({ code: -32602 });
  expect((await editor.request("session/fork")).error).toMatchObject({ code: -32601 });
});

it("stops a turn when the client leaves", async () => {
  let turnSignal: AbortSignal | undefined;
  const { editor, ask, client } = await served(async ({ signal, say }) => {
    turnSignal = signal;
    await Promise.all([once(signal, "abort"), say("Begun")]);
  });
  void ask();
  await editor.next("session/update");
  editor.streams.input.end();
  await client.closed;
  expect(turnSignal?.aborted).toBe(true);
});
