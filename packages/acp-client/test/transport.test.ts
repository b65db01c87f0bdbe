import { setImmediate as nextTurn } from "node:timers/promises";
import { type AnyMessage, agent } from "@agentclientprotocol/sdk";
import { expect, it, onTestFinished } from "vitest";
import { connect, type TransportOptions } from "../src/index.js";

function messagePipes() {
  const [toAgent, toClient] = [
    new TransformStream<AnyMessage, AnyMessage>(),
    new TransformStream<AnyMessage, AnyMessage>(),
  ];
  return {
    clientEnd: { readable: toClient.readable, writable: toAgent.writable },
    agentEnd: { readable: toAgent.readable, writable: toClient.writable },
  };
}

/** The official SDK's agent, in this process. It answers a prompt with as many pieces as the prompt says. */
async function connectToSdk(options: Partial<TransportOptions> = {}) {
  const { clientEnd, agentEnd } = messagePipes();
  const seen = { offered: undefined as unknown, piecesSent: 0 };
  const server = agent({ name: "sdk" })
    .onRequest("initialize", ({ params }) => {
      seen.offered = params.clientCapabilities;
      return { protocolVersion: 1, agentInfo: { name: "sdk", version: "1.0.0" } };
    })
    .onRequest("session/new", () => ({ sessionId: "s" }))
    .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
      for (const wanted = Number(Object(prompt[0]).text); seen.piecesSent < wanted; seen.piecesSent++) {
        const content = { type: "text", text: "x" } as const;
        await client.notify("session/update", {
          sessionId,
          update: { sessionUpdate: "agent_message_chunk", content },
        });
      }
      return { stopReason: "end_turn" };
    })
    .connect(agentEnd);
  const connected = await connect({ transport: clientEnd, ...options });
  onTestFinished(() => connected.kill());
  return { connected, server, seen };
}

it("runs a turn with no process and no bridges, shows it to the tap, and ends the other side on close", async () => {
  const methods: unknown[] = [];
  const { connected, server, seen } = await connectToSdk({
    tap: ({ frame }) => methods.push(Object(frame).method),
  });
  const session = await connected.newSession({ cwd: "/only/on/the/agents/machine" });
  expect(await session.prompt("2").result).toMatchObject({ outcome: "completed", text: "xx" });
  expect(connected.pid).toBeUndefined();
  expect(seen.offered).toMatchObject({ fs: { readTextFile: false, writeTextFile: false }, terminal: false });
  expect(methods).toEqual(expect.arrayContaining(["initialize", "session/prompt", "session/update"]));
  await connected.close();
  expect(await connected.closed).toMatchObject({ code: "closed" });
  await server.closed;
});

it("offers the bridges that are asked for", async () => {
  const { seen } = await connectToSdk({ files: true, terminal: true });
  expect(seen.offered).toMatchObject({ fs: { readTextFile: true, writeTextFile: true }, terminal: true });
});

it("holds the agent back while the consumer does not read", async () => {
  const { connected, seen } = await connectToSdk();
  const turn = (await connected.newSession()).prompt("3000");
  const events = turn[Symbol.asyncIterator]();
  await events.next();
  for (let before = -1; before !== seen.piecesSent; ) {
    before = seen.piecesSent;
    for (let turns = 0; turns < 10; turns++) await nextTurn();
  }
  expect(seen.piecesSent).toBeLessThan(3000);
  await events.return?.();
  expect((await turn.result).text).toHaveLength(3000);
});

it("times out on a side that never reads", async () => {
  const connecting = connect({ transport: messagePipes().clientEnd, timeouts: { initializeMs: 20 } });
  await expect(connecting).rejects.toMatchObject({ code: "timeout", hint: undefined });
});

it("fails with the transport's own error, masked", async () => {
  const { clientEnd, agentEnd } = messagePipes();
  const connecting = connect({ transport: clientEnd, label: "Far", secrets: ["tok-12345678"] });
  void agentEnd.writable.abort(new Error("401 for tok-12345678"));
  await expect(connecting).rejects.toMatchObject({
    code: "closed",
    message: "The connection to Far failed: 401 for ***",
  });
});
