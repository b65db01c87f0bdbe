import { isNestedTooDeeply, parseJson } from "@rollcall/helpers";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { json, line, wire } from "./wire.js";

const lists = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
/** A frame that is nested this deep in all. */
const deepFrame = (depth: number, id = "") =>
  `{"jsonrpc":"2.0",${id}"method":"m","params":${lists(depth - 1)}}\n`;

function depthOf(value: unknown): number {
  return typeof value === "object" && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
}

describe("nesting", () => {
  it.each([
    [513, ""],
    [20_000, ""],
    [20_000, 'log "text '],
  ])("of %i fails the connection, also behind %j", async (depth, before) => {
    const { peer, feed, notified } = wire();
    await feed(deepFrame(512), before + deepFrame(depth));
    expect(notified).toHaveLength(1);
    expect(await peer.closed).toMatchObject({
      code: "frame-too-large",
      message: expect.stringContaining("512 deep"),
    });
  });

  it("is no fault in a string, or in a line that is no frame", async () => {
    const { feed, notified, noise } = wire();
    await feed(`${lists(20_000)}\n`, line({ method: "m", params: `\\"${"[".repeat(20_000)}` }));
    expect([noise.length, notified.length]).toEqual([1, 1]);
  });

  it("is limited in JSON that an agent sends as text", () => {
    expect(parseJson(lists(20_000))).toBeUndefined();
  });

  it("is measured rightly for any JSON", () => {
    const property = fc.property(fc.jsonValue(), fc.nat(4), (value, limit) => {
      expect(isNestedTooDeeply(JSON.stringify(value), limit)).toBe(depthOf(value) > limit);
    });
    fc.assert(property, { seed: 8, numRuns: 500 });
  });
});

describe("a server", () => {
  const error = (id: unknown, code: number) => ({ id, error: { code } });

  it.each([
    ["{bad", [error(null, -32700)]],
    ["42", [error(null, -32600)]],
    ["[]", [error(null, -32600)]],
    ["[1,2]", [[error(null, -32600), error(null, -32600)]]],
    ['{"id":3,"method":"m"}', [error(3, -32600)]],
    [json({ id: "a", method: 5 }), [error("a", -32600)]],
    [json({ id: 4 }), [error(4, -32600)]],
    [`[${json({ id: 5, method: "m" })},7]`, [[error(5, -32601), error(null, -32600)]]],
    [deepFrame(20_000, '"id":6,'), [error(6, -32600)]],
    [json({ id: null, error: { code: -32700 } }), []],
    [" \r", []],
  ])("answers bad line %# as JSON-RPC asks, and goes on", async (text, answers) => {
    const { feed, sent, notified } = wire({ answerInvalid: true });
    await feed(`${text}\n`, line({ method: "m", params: 1 }));
    expect(sent()).toMatchObject(answers);
    expect(notified).toEqual([1]);
  });
});

it("reads the frame after any damaged line, and writes only frames", async () => {
  const whole = json({ id: 1, method: "m", params: { text: 'a"}', list: [1, {}] } });
  const inserted = fc.oneof(
    fc.constantFrom("}", "{", "[", "]", '"', "\\", "\r", "\0", whole),
    fc.string({ unit: "binary" }),
  );
  const property = fc.asyncProperty(fc.nat(whole.length), fc.nat(8), inserted, async (at, removed, text) => {
    const { feed, notified, sent } = wire({ answerInvalid: true });
    await feed(
      `${whole.slice(0, at)}${text}${whole.slice(at + removed)}\n`,
      line({ method: "m", params: "next" }),
    );
    expect(notified.at(-1)).toBe("next");
    for (const frame of sent().flat()) expect(frame).toMatchObject({ jsonrpc: "2.0", error: {} });
  });
  await fc.assert(property, { seed: 9, numRuns: 300 });
});
