import fc from "fast-check";
import { expect, it } from "vitest";
import { parseFrame } from "../src/framing/frame.js";
import { UpdateParser } from "../src/framing/update-parser.js";
import { json, wire } from "./wire.js";

const update = (params: unknown) => json({ method: "session/update", params });

it("reads any params as a parse of the whole line does", () => {
  const parser = new UpdateParser();
  const agrees = (params: unknown) => {
    expect(parser.parse(update(params))).toStrictEqual(parseFrame(update(params)));
  };
  fc.assert(fc.property(fc.jsonValue(), agrees), { seed: 1 });
});

it("never reads a damaged line otherwise than a parse of the whole line does", () => {
  const line = update({ text: "a" });
  const insert = fc.constantFrom("", "}", "{", '"', " ", ",", ',"id":1', ',"params":2', line);
  const agrees = (at: number, removed: number, inserted: string) => {
    const damaged = line.slice(0, at) + inserted + line.slice(at + removed);
    expect([undefined, parseFrame(damaged)]).toContainEqual(new UpdateParser().parse(damaged));
  };
  fc.assert(fc.property(fc.nat(line.length), fc.nat(2), insert, agrees), { seed: 1, numRuns: 2000 });
});

it("loses no update among lines that only begin like one", async () => {
  const { feed, notified, noise, sent } = wire();
  const request = json({ method: "session/update", params: 3, id: 7 });
  await feed(`${update(1)}\n${update(2)}\r\n${request}\n${update(4)}${update(5)}\n${update(6)}\n`);
  expect({ notified, noise }).toEqual({ notified: [1, 2, 4, 5, 6], noise: [] });
  expect(sent()).toMatchObject([{ id: 7, error: { code: -32601 } }]);
});
