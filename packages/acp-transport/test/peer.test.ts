import { PassThrough } from "node:stream";
import { describe, expect, it } from "vitest";
import { createPeer, RollcallError, RpcError } from "../src/index.js";
import { json, line, wire } from "./wire.js";

const untilAborted = (signal: AbortSignal) =>
  new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

describe("our requests", () => {
  it("matches answers by id, undisturbed by strays and repeats", async () => {
    const { peer, feed, noise } = wire();
    const answers = Promise.all([peer.request("a"), peer.request("b")]);
    const strays = [
      { id: "1", result: 0 },
      { id: 9, result: 0 },
      { id: null, error: { code: -32700 } },
    ];
    await feed(
      ...strays.map(line),
      line({ id: 2, result: "b", error: null }),
      line({ id: 2, result: "again" }),
    );
    await feed(line({ id: 1, result: "a" }));
    expect(await answers).toEqual(["a", "b"]);
    expect(noise).toEqual(strays.map(json));
  });

  it.each([
    [{ code: -32000, message: "Log in", data: [1] }, "Log in", { code: -32000, data: [1] }],
    ["boom", "boom", { code: -32603, data: "boom" }],
    [{ code: 7 }, "ask failed", { code: 7, data: { code: 7 } }],
  ])("rejects with the error %j", async (error, message, rpc) => {
    const { peer, feed } = wire();
    const answer = peer.request("ask").catch((thrown: unknown) => thrown);
    await feed(line({ id: 1, error }));
    expect(await answer).toBeInstanceOf(RpcError);
    expect(await answer).toMatchObject({ message, rpc: { ...rpc, method: "ask" } });
  });

  it("withdraws an aborted request, and sends none that is aborted already", async () => {
    const { peer, sent } = wire();
    const controller = new AbortController();
    const answer = peer.request("slow", {}, controller);
    controller.abort();
    await expect(answer).rejects.toMatchObject({ code: "aborted" });
    await expect(peer.request("never", {}, controller)).rejects.toMatchObject({ code: "aborted" });
    expect(sent()).toMatchObject([
      { method: "slow" },
      { method: "$/cancel_request", params: { requestId: 1 } },
    ]);
  });

  it("refuses params that are no JSON", async () => {
    const { peer, sent } = wire();
    await expect(peer.request("ask", 1n)).rejects.toMatchObject({ code: "invalid-option" });
    expect(sent()).toEqual([]);
  });
});

describe("their requests", () => {
  it("echoes each id with its type, also one that we are using", async () => {
    const { peer, feed, sent } = wire({ onRequest: (method) => method });
    const ours = peer.request("ours");
    sent();
    const ids = [1, 0, "1", "a-b", 0, null];
    await feed(...ids.map((id) => line({ id, method: "m" })), line({ id: 1, result: "ours" }));
    expect(sent()).toEqual(ids.map((id) => ({ jsonrpc: "2.0", id, result: "m" })));
    expect(await ours).toBe("ours");
  });

  it("answers -32601 without a handler, and never answers a notification", async () => {
    const { feed, sent } = wire();
    await feed(line({ method: "note" }), line({ id: 5, method: "vendor/plan" }));
    expect(sent()).toMatchObject([{ id: 5, error: { code: -32601 } }]);
  });

  it.each<[string, () => unknown, object]>([
    ["nothing", () => {}, { result: null }],
    [
      "an RpcError",
      () => Promise.reject(new RpcError(-1, "No", { data: 2 })),
      { error: { code: -1, data: 2 } },
    ],
    [
      "an RpcError whose data is no JSON",
      () => Promise.reject(new RpcError(-1, "No", { data: 2n })),
      { error: { code: -1 } },
    ],
    ["a throw", () => JSON.parse("{"), { error: { code: -32603 } }],
    ["a result that is no JSON", () => 1n, { error: { code: -32603 } }],
  ])("answers when the handler gives %s", async (_name, onRequest, answer) => {
    const { feed, sent } = wire({ onRequest });
    await feed(line({ id: 1, method: "m" }));
    expect(sent()).toMatchObject([answer]);
  });

  it("aborts the request that is withdrawn, and the rest when the connection closes", async () => {
    const signals: AbortSignal[] = [];
    const { peer, feed, sent } = wire({
      onRequest: (_method, _params, { signal }) => signals.push(signal) && untilAborted(signal),
    });
    await feed(line({ id: 3, method: "m" }), line({ id: "3", method: "m" }));
    await feed(
      line({ method: "$/cancel_request" }),
      line({ method: "$/cancel_request", params: { requestId: 3 } }),
    );
    expect(sent()).toMatchObject([{ id: 3, error: { code: -32800 } }]);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
    peer.close();
    expect(signals[1]?.reason).toMatchObject({ code: "closed" });
  });

  it("answers a batch with a batch", async () => {
    const { feed, sent, notified, noise } = wire({ onRequest: async (method) => method });
    const entries = [
      json({ id: 1, method: "a" }),
      json({ method: "n", params: 0 }),
      json({ id: 2, method: "b" }),
      7,
    ];
    await feed(`[${entries.join()}]\n[${json({ method: "n", params: 1 })}]\n`);
    expect(sent()).toMatchObject([
      [
        { id: 1, result: "a" },
        { id: 2, result: "b" },
      ],
    ]);
    expect({ notified, noise }).toEqual({ notified: [0, 1], noise: ["7"] });
  });
});

describe("the connection", () => {
  it("outlives listeners that throw or reject", async () => {
    const fail = () => JSON.parse("{");
    const { peer, feed, sent } = wire({
      tap: fail,
      onNoise: fail,
      // oxlint-disable-next-line typescript/no-misused-promises -- the mistake under test
      onNotification: async () => fail(),
      onRequest: (_method, params) => params,
    });
    const answer = peer.request("ask");
    await feed("noise\n", line({ method: "note" }), `{"jsonrpc":"2.0","id":77,"result":[]}\n`);
    await feed(`{"jsonrpc":"2.0","id":8,"method":"echo","params":[]}\n`, line({ id: 1, result: "fine" }));
    expect(await answer).toBe("fine");
    expect(sent()[1]).toMatchObject({ id: 8 });
  });

  it("keeps wire order between two peers in one process", async () => {
    const [there, back] = [new PassThrough(), new PassThrough()];
    const seen: string[] = [];
    const server = createPeer({ input: there, output: back, onNotification: () => server.notify("third") });
    await new Promise(setImmediate);
    const client = createPeer({
      input: back,
      output: there,
      onNotification: (method) => seen.push(method) === 1 && client.notify("more"),
    });
    back.write(line({ method: "first" }) + line({ method: "second" }));
    await expect.poll(() => seen).toEqual(["first", "second", "third"]);
  });

  it.each(["input", "output"] as const)(
    "fails what is pending and what comes later when the %s fails",
    async (side) => {
      const connection = wire();
      const answer = connection.peer.request("ask");
      connection[side].destroy(new Error("write EPIPE"));
      await expect(answer).rejects.toMatchObject({
        code: "closed",
        message: expect.stringContaining("EPIPE"),
      });
      await expect(connection.peer.request("later")).rejects.toBe(await connection.peer.closed);
    },
  );

  it("closes with the first reason, ends the output, and reads no further", async () => {
    const reason = new RollcallError("timeout", "Too slow");
    const { peer, feed, output, noise } = wire({ onNotification: () => peer.close(reason) });
    await feed(`${line({ method: "note" })}unread\n`);
    peer.close();
    peer.notify("ignored");
    expect(await peer.closed).toBe(reason);
    expect({ ended: output.writableEnded, noise }).toEqual({ ended: true, noise: [] });
  });

  it("reads nothing until every hold is released", async () => {
    const { peer, feed, notified } = wire();
    const [first, second] = [peer.hold(), peer.hold()];
    first();
    first();
    await feed(line({ method: "note", params: 1 }));
    expect(notified).toEqual([]);
    second();
    await feed();
    expect(notified).toEqual([1]);
  });

  it.each(["read", "closed"])("says that the output is full until it is %s", async (ending) => {
    const { peer, output } = wire();
    expect(peer.drained()).toBeUndefined();
    peer.notify("big", "x".repeat(1_000_000));
    const drained = peer.drained();
    expect(drained).toBeInstanceOf(Promise);
    if (ending === "read") output.resume();
    else peer.close();
    await drained;
    expect(peer.drained()).toBeUndefined();
  });

  it("stops reading requests from a side that does not read the answers", async () => {
    let handled = 0;
    const { feed, output } = wire({ onRequest: () => ++handled });
    await feed(...Array.from({ length: 30 }, () => line({ id: 1, method: "m" }).repeat(1000)));
    expect(handled).toBeLessThan(20_000);
    output.resume();
    await expect.poll(() => handled, { timeout: 30_000 }).toBe(30_000);
  });
});
