import { expect, it } from "vitest";
import { TextBuilder } from "../src/turn/text-builder.js";

it.for([1, 255, 256, 257, 10_000])("keeps every piece in order when it is read after each %i", (interval) => {
  const builder = new TextBuilder("Start");
  let expected = "Start";
  for (let piece = 1; piece <= 1000; piece++) {
    builder.append(` ${piece}`);
    expected += ` ${piece}`;
    if (piece % interval === 0) builder.toString();
  }
  expect(builder.toString()).toBe(expected);
});
