import { setTimeout as sleep } from "node:timers/promises";
import type { Step } from "@rollcall/acp-testkit";
import { gemini, grok } from "@rollcall/engine-profiles";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { answersTo, bridged, sessionId } from "./support/editor.js";
import { patiently } from "./support/scratch.js";

describe("passing frames", () => {
  it("keeps unknown methods, fields and errors, in both directions", async () => {
    const odd = { sessionUpdate: "novel", extra: [null, { deep: "é😀" }] };
    const error = { code: 17, message: "No", data: { why: 1 } };
    const steps: Step[] = [
      { update: odd },
      { notify: "constructor", params: { a: 1 } },
      { request: "toString", params: { b: 2 }, id: "theirs" },
      { result: { echo: "{{params}}" } },
    ];
    const { editor, scripted } = bridged(
      { on: { "_vendor/call": steps, "_vendor/fail": [{ error }] } },
      { profile: grok, answer: () => ({ error }) },
    );
    await editor.open();
    editor.send({ method: "_vendor/note", params: { c: 3 } });
    const params = { sessionId, _meta: { d: null } };
    expect((await editor.request("_vendor/call", params)).result).toEqual({ echo: params });
    expect((await editor.request("_vendor/fail")).error).toEqual(error);
    expect((await editor.request("nobody/knows")).error?.code).toBe(-32601);

    expect(editor.updates()).toContainEqual(odd);
    expect(editor.received("constructor")).toEqual([
      { jsonrpc: "2.0", method: "constructor", params: { a: 1 } },
    ]);
    expect(editor.received("toString")[0]?.params).toEqual({ b: 2 });
    expect(scripted.received("_vendor/note")[0]?.params).toEqual({ c: 3 });
    expect(answersTo(scripted)).toEqual([error]);
  });

  const kinds = fc.array(fc.constantFrom("result", "error", "note", "request"), {
    minLength: 60,
    maxLength: 60,
  });
  const [mix = []] = fc.sample(kinds, { seed: 5, numRuns: 1 });
  const answered = mix.filter((kind) => kind === "result" || kind === "error").length;
  const label = (frame: { params?: unknown; result?: unknown; error?: { data?: unknown } }) =>
    (Object(frame.params ?? frame.result ?? frame.error?.data) as { place?: number }).place ?? [];

  /** Every kind of frame, each marked with its place, to be sent in one write. */
  function burst(ids: unknown[]) {
    return mix.map((kind, place) => {
      if (kind === "note") return { jsonrpc: "2.0", method: "_note", params: { place } };
      if (kind === "request") return { jsonrpc: "2.0", id: `r${place}`, method: "_ask", params: { place } };
      const rest =
        kind === "result" ? { result: { place } } : { error: { code: 1, message: "", data: { place } } };
      return { jsonrpc: "2.0", id: ids.pop() as number, ...rest };
    });
  }

  it("keeps the order of one read from the engine, responses included", async () => {
    // The bridge numbers its requests from 1, and `initialize` is the first.
    const ids = Array.from({ length: answered }, (_, index) => index + 2);
    const together = burst(ids).map((frame) => ({ frame }));
    const { editor } = bridged({ on: { _wait: [{ hang: true }], _go: [{ together }] } });
    await editor.request("initialize");
    for (let count = 0; count < answered; count++) void editor.request("_wait");
    editor.send({ method: "_go" });
    await expect.poll(() => editor.frames.flatMap(label).length, patiently).toBe(mix.length);
    expect(editor.frames.flatMap(label)).toEqual([...mix.keys()]);
  });

  it("keeps the order of one read from the editor, responses included", async () => {
    const asking = [{ repeat: answered, steps: [{ request: "_wait", wait: false }] }];
    const { editor, scripted } = bridged({ on: { _go: asking } });
    await editor.request("initialize");
    await editor.request("_go");
    editor.send(...burst(editor.received("_wait").map(({ id }) => id)));
    await expect.poll(() => scripted.received().flatMap(label).length, patiently).toBe(mix.length);
    expect(scripted.received().flatMap(label)).toEqual([...mix.keys()]);
  });

  it("holds the engine back while the editor does not read, and loses nothing", async () => {
    let taken = 0;
    const options = { tap: () => taken++ };
    const { editor } = bridged({ prompt: [{ flood: 20_000, text: "x", times: 200 }] }, { options });
    await editor.open();
    editor.streams.output.pause();
    const turn = editor.prompt();
    await expect.poll(() => editor.streams.output.writableNeedDrain, patiently).toBe(true);
    await sleep(500);
    expect(taken).toBeLessThan(2000);
    editor.streams.output.resume();
    expect((await turn).result).toEqual({ stopReason: "end_turn" });
    expect(editor.updates()).toHaveLength(20_000);
  });

  it("withdraws a request on the other side, whichever side withdraws it", async () => {
    const withdrawal = { notify: "$/cancel_request", params: { requestId: "theirs" } };
    const { editor, scripted } = bridged({
      on: {
        _slow: [{ request: "_ask", id: "theirs", wait: false }, { hang: true }],
        _withdraw: [withdrawal],
      },
    });
    await editor.open();
    const slow = editor.request("_slow", {}, "ours");
    const { id } = await editor.next("_ask");
    await editor.request("_withdraw");
    expect((await editor.next("$/cancel_request")).params).toEqual({ requestId: id });

    editor.send({ method: "$/cancel_request", params: { requestId: "ours" } });
    expect((await slow).error?.code).toBe(-32800);
    const expected = [{ params: { requestId: scripted.received("_slow")[0]?.id } }];
    await expect.poll(() => scripted.received("$/cancel_request"), patiently).toMatchObject(expected);
  });

  it.each([
    { method: "session/cancel", params: { sessionId } },
    { method: "$/cancel_request", params: { requestId: "turn" } },
  ])("ends a turn as cancelled on $method, also if the engine answers with an error", async (cancel) => {
    const prompt = [
      { notify: "_begun" },
      { waitFor: "session/cancel" },
      { error: { code: -32800, message: "" } },
    ];
    const { editor } = bridged({ prompt });
    await editor.open();
    const turn = editor.prompt("Go", "turn");
    await editor.next("_begun");
    editor.send(cancel);
    expect((await turn).result).toEqual({ stopReason: "cancelled" });
  });
});

describe("the handshake", () => {
  const offered = { fs: { readTextFile: true, writeTextFile: true }, terminal: true, _meta: { own: 1 } };
  const hello = {
    protocolVersion: 1,
    clientInfo: { name: "editor", version: "9" },
    clientCapabilities: offered,
  };

  it("gives the engine the editor's own capabilities, less a bridge that breaks it", async () => {
    const [plain, broken] = [bridged({}), bridged({}, { profile: gemini })];
    await Promise.all([plain, broken].map(({ editor }) => editor.request("initialize", hello)));
    expect(plain.scripted.received("initialize")[0]?.params).toEqual(hello);
    expect(broken.scripted.received("initialize")[0]?.params?.clientCapabilities).toEqual({
      ...offered,
      fs: { readTextFile: false, writeTextFile: false },
    });
  });

  const claims = {
    protocolVersion: 1,
    agentCapabilities: {
      promptCapabilities: { image: false },
      mcpCapabilities: { http: true, sse: true },
      sessionCapabilities: { fork: {}, list: { _meta: { own: 1 } }, novel: {} },
    },
    _meta: { agentVersion: "1.0.41" },
  };

  it("advertises what is both declared and claimed, what the version is known to do, and the unknown", async () => {
    const { editor } = bridged({ on: { initialize: [{ result: claims }] } }, { profile: grok });
    expect((await editor.request("initialize", hello)).result).toEqual({
      ...claims,
      agentCapabilities: {
        promptCapabilities: { image: true },
        mcpCapabilities: { http: true, sse: false },
        sessionCapabilities: { list: { _meta: { own: 1 } }, novel: {} },
      },
    });
  });

  it("leaves the claims of an engine that declares nothing", async () => {
    const { editor } = bridged({ on: { initialize: [{ result: claims }] } });
    expect((await editor.request("initialize", hello)).result).toEqual(claims);
  });

  it("agrees on version 1 with an editor and an engine that both speak 2", async () => {
    const { editor } = bridged({ protocolVersion: 2 });
    const { result } = await editor.request("initialize", { ...hello, protocolVersion: 2 });
    expect(result).toMatchObject({ protocolVersion: 1 });
  });
});
