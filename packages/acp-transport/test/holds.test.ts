import { expect, it } from "vitest";
import { line, wire } from "./wire.js";

const numbers = Array.from({ length: 1000 }, (_, index) => index);
const oneRead = numbers.map((params) => line({ method: "note", params })).join("");

function holdingAtTheFirstFrame() {
  const seen: unknown[] = [];
  const held = { seen, release: () => {} };
  const ends = wire({
    onNotification(_method, params) {
      if (seen.push(params) === 1) held.release = ends.peer.hold();
    },
  });
  return { held, ...ends };
}

it("keeps back the rest of a large read, and gives it before the next read once released", async () => {
  const { held, feed } = holdingAtTheFirstFrame();
  await feed(oneRead, line({ method: "note", params: "next" }));
  expect(held.seen.length).toBeLessThan(numbers.length / 4);
  held.release();
  await feed();
  expect(held.seen).toEqual([...numbers, "next"]);
});

it("loses nothing that it kept back when the stream closes", async () => {
  const { held, feed, input, peer } = holdingAtTheFirstFrame();
  await feed(oneRead);
  input.destroy();
  await peer.closed;
  expect(held.seen).toEqual(numbers);
});
