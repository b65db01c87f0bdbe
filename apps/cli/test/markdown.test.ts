import fc from "fast-check";
import { expect, it } from "vitest";
import { createStyle } from "../src/output/channel.js";
import { MarkdownStream, markdownLines } from "../src/render/markdown.js";

const draw = (text: string, columns = 30) => markdownLines(text, { style: createStyle(false), columns });

it("wraps prose and a table's cells at words, and leaves code and HTML as they are", () => {
  const code = "const aLineOfCodeThatIsLong = <b>1</b> * 2 * 3;";
  const table = "| Name | Use |\n|---|---|\n| a | the first of all the letters there are |";
  expect(
    draw(`1. Use \`Array<T>\` & <b>this</b> in each place\n\n\`\`\`\n${code}\n\`\`\`\n\n${table}`),
  ).toEqual([
    "1. Use Array<T> & <b>this</b>",
    "   in each place",
    "",
    code,
    "",
    "Name  Use",
    "────  ────────────────────────",
    "a     the first of all the",
    "      letters there are",
  ]);
});

it("draws the same however the text is cut into pieces", () => {
  const blocks = fc.constantFrom(
    "# A",
    "Some **words**\nhere",
    "- a\n\n  b\n- c",
    "```\nx\n\n# y\n```",
    "> q\n> r",
    "|a|\n|-|\n|1|",
  );
  fc.assert(
    fc.property(fc.array(blocks, { maxLength: 5 }), fc.integer({ min: 1, max: 20 }), (chosen, size) => {
      const text = chosen.join("\n\n");
      const stream = new MarkdownStream();
      const finished = (text.match(new RegExp(`[^]{1,${size}}`, "g")) ?? []).flatMap((piece) =>
        stream.push(piece),
      );
      const drawn = [...finished, stream.end()].flatMap((block) => draw(block));
      expect(drawn.filter(Boolean)).toEqual(draw(text).filter(Boolean));
    }),
    { seed: 17, numRuns: 200 },
  );
});

it("holds little of a long block of code, and loses none of it", () => {
  const lines = Array.from({ length: 3000 }, (_, index) => `# *line* ${index}`);
  const stream = new MarkdownStream();
  const finished = stream.push(`\`\`\`\n${lines.join("\n")}\n`);
  expect(stream.open.length).toBeLessThan(10_000);
  expect([...finished, stream.end()].flatMap((block) => draw(block)).filter(Boolean)).toEqual(lines);
});
