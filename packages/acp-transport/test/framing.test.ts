import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { json, line, wire } from "./wire.js";

const note = (params: unknown) => json({ method: "note", params });

function cut(bytes: Buffer, offsets: number[]): Buffer[] {
  const edges = [
    0,
    ...offsets.map((offset) => offset % (bytes.length + 1)).sort((a, b) => a - b),
    bytes.length,
  ];
  return edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));
}

describe("framing", () => {
  it("reads CRLF, a BOM and blank lines as if they were clean", async () => {
    const { feed, notified, noise } = wire();
    await feed(`\ufeff${note(1)}\r\n\r\n  \n  ${note(2)}\r\n`);
    expect({ notified, noise }).toEqual({ notified: [1, 2], noise: [] });
  });

  it("keeps characters whole when they come a byte at a time, and splits on LF alone", async () => {
    const { feed, notified } = wire();
    await feed(...[...Buffer.from(`${note("中😀\u2028\u0085")}\n`)].map((byte) => Uint8Array.of(byte)));
    expect(notified).toEqual(["中😀\u2028\u0085"]);
  });

  it("reads a last line that has no LF", async () => {
    const { peer, input } = wire();
    const answer = peer.request("ask");
    input.end(json({ id: 1, result: "last" }));
    expect(await answer).toBe("last");
  });

  it.each(["\u001b]0;ready\u0007", "\u001b[2J\u001b[H", 'Loading {"half', '{"level":"info"}', "C:\\"])(
    "recovers a frame behind %j and reports the prefix",
    async (prefix) => {
      const { feed, notified, noise } = wire();
      await feed(`${prefix}${note({ text: '}"{\\' })}\n`);
      expect({ notified, noise }).toEqual({ notified: [{ text: '}"{\\' }], noise: [prefix] });
    },
  );

  it("recovers frames that share a line, and one followed by a terminal code", async () => {
    const { feed, notified, noise } = wire();
    await feed(`${note(1)}${note(2)}\u001b[0m\nx[${note(3)},${note(4)}]\n`);
    expect({ notified, noise }).toEqual({ notified: [1, 2, 3, 4], noise: ["\u001b[0m", "x"] });
  });

  it("reports what is no envelope, and neither answers it nor lets it settle a request", async () => {
    const { peer, feed, noise, sent } = wire();
    const answer = peer.request("ask");
    const logs = [
      "starting",
      "null",
      "42",
      "[1]",
      "[]",
      '{"level":"info","id":1}',
      '{"id":1,"result":"a log"}',
      '{"method":"GET","id":1}',
      `{"level":"debug","frame":${json({ id: 1, result: "quoted" })}}`,
      `sent ${json({ id: 1, result: "quoted" })} to the client`,
      json({ id: {}, method: "odd" }),
    ];
    await feed(`${logs.join("\n")}\n`, line({ id: 1, result: "real" }));
    expect(await answer).toBe("real");
    expect(noise).toEqual(logs);
    expect(sent()).toHaveLength(1);
  });

  it.each([
    ["an unfinished line", ["x".repeat(60), "x".repeat(41)]],
    ["a line inside one read", [`${note("€".repeat(25))}\n`]],
    ["a line finished by a later read", ["x".repeat(100), "x\n"]],
  ])("fails at once on %s over the limit", async (_name, chunks) => {
    const { peer, feed } = wire({ maxFrameBytes: 100, label: "Agent" });
    const answer = peer.request("ask").catch((error: unknown) => error);
    await feed(...chunks);
    expect(await answer).toMatchObject({
      code: "frame-too-large",
      message: "Agent sent a frame of more than 100 bytes",
    });
  });

  it("takes frames of exactly the limit, however many share a read", async () => {
    const { feed, notified } = wire({ maxFrameBytes: Buffer.byteLength(note("€")) });
    await feed(`${note("€")}\n${note("€")}\n${note("€")}`, "\n");
    expect(notified).toEqual(["€", "€", "€"]);
  });

  it.each([0, -1, Number.NaN, Number.POSITIVE_INFINITY])("refuses a limit of %d", (maxFrameBytes) => {
    expect(() => wire({ maxFrameBytes })).toThrow(/maxFrameBytes must be from 1 to/);
  });

  it("gives the same frames however the bytes are cut, and whatever is glued before them", async () => {
    const prefix = fc.oneof(
      fc.constant(""),
      fc.string({ unit: "binary" }).map((text) => text.replaceAll("\n", "")),
      fc.string({ unit: fc.constantFrom("{", "}", "[", "]", '"', "\\", "\u001b", "\r") }),
    );
    const frames = fc.array(
      fc.tuple(prefix, fc.json({ stringUnit: "binary" }), fc.constantFrom("\n", "\r\n")),
    );
    await fc.assert(
      fc.asyncProperty(frames, fc.array(fc.nat()), async (entries, offsets) => {
        const { feed, notified } = wire();
        const text = entries.map(([before, params, end]) => before + note(JSON.parse(params)) + end).join("");
        await feed(...cut(Buffer.from(text), offsets));
        expect(notified).toEqual(entries.map(([, params]): unknown => JSON.parse(params)));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("still answers after any bytes at all, damaged frames among them", async () => {
    const damaged = fc
      .tuple(
        fc.constantFrom(note([{}]), json({ id: "a", method: "m" }), `[${note(1)}]`),
        fc.nat(50),
        fc.string(),
      )
      .map(([frame, at, text]) => Buffer.from(`${frame.slice(0, at)}${text}${frame.slice(at + 1)}\n`));
    await fc.assert(
      fc.asyncProperty(fc.array(fc.oneof(fc.uint8Array(), damaged)), async (chunks) => {
        const { peer, feed } = wire({ tap: () => {} });
        const answer = peer.request("ask");
        await feed(...chunks, line({ id: 1, result: "fine" }));
        expect(await answer).toBe("fine");
      }),
      { seed: 2, numRuns: 500 },
    );
  });
});
