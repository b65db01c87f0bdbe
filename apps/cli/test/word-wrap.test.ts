import { expect, it } from "vitest";
import { createWordWrap } from "../src/render/screen.js";

function wrap(...pieces: string[]): string {
  const wrapper = createWordWrap(() => 10);
  return pieces.map((piece) => wrapper.push(piece)).join("");
}

it("breaks between words, by cells", () => {
  expect(wrap("aaaaa bbbb cc")).toBe("aaaaa bbbb\ncc");
  expect(wrap("中中中 中中")).toBe("中中中 \n中中");
});

it("moves a word that outgrows its line after it was begun", () => {
  expect(wrap("aaaaa bb", "bbb c")).toBe("aaaaa bb\x1b[7G\x1b[K\nbbbbb c");
});

it.for(["```\naaaaa bbbbb ccccc\n```", "    aaaaa bbbbb", "a bbbbbbbbbbbbbbb"])("leaves %j alone", (text) => {
  expect(wrap(text)).toBe(text);
});
