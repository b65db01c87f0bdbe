import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { findJson, readOutput } from "../src/output/answer.js";
import { createValidator } from "../src/output/schema.js";
import type { Schema } from "../src/types.js";

test("finds any JSON, bare or in one fence", () => {
  const wrap = fc.constantFrom(
    "$",
    " $\n",
    "```\n$\n```",
    "Here:\r\n```json\r\n$\r\n```\r\nDone.",
    "````JSON\n$\n````",
  );
  const value = fc.oneof(fc.jsonValue(), fc.constant({ code: "```\nx\n```" }));
  fc.assert(
    fc.property(value, wrap, fc.constantFrom(0, 2), (given, around, indent) => {
      const json = JSON.stringify(given, undefined, indent);
      expect(findJson(around.replace("$", () => json))).toEqual({ value: JSON.parse(json) });
    }),
    { seed: 14 },
  );
});

test.for(["", 'It is {"a":1}.', "```\n1\n```\n```\n2\n```", '```json\n{"a":1}'])(
  "does not guess at %j",
  (text) => {
    expect(findJson(text)).toHaveProperty("problem");
  },
);

test("the engine's own route counts only if it fits, and the message always does", async () => {
  const validator = await createValidator({ type: "number" }, "It");
  expect(await readOutput({ output: 1, finalText: "Done" }, validator)).toEqual({ value: 1 });
  expect(await readOutput({ output: "one", finalText: "2" }, validator)).toEqual({ value: 2 });
  expect(await readOutput({ output: "one", finalText: "" }, validator)).toEqual({
    problem: "must be number",
  });
});

test("reads each draft, with formats and the keywords of other tools", async () => {
  const tuple = {
    $schema: "http://json-schema.org/draft-07/schema#",
    items: [{ format: "email" }],
    "x-note": 1,
  };
  const { validate } = await createValidator(tuple, "It");
  expect(await validate(["nobody"])).toEqual({ problem: '0: must match format "email"' });
});

test.for<unknown>([
  null,
  [],
  "text",
  { type: "strng" },
  { name: "string" },
  { $ref: "other.json" },
  { pattern: "(" },
])("refuses %j as a schema", async (schema) => {
  await expect(createValidator(schema as Schema, "It")).rejects.toThrow(/^It is not a (JSON )?schema: /i);
});

test("says where a schema is wrong, and what would be right", async () => {
  const schema = { properties: { cause: { type: "text" } } };
  await expect(createValidator(schema, "It")).rejects.toThrow(/properties\.cause\.type must be .*"string"/);
});

test.for([{ type: "string", pattern: "^(\\w+\\s?)*$" }, z.string().regex(/^(\w+\s?)*$/)])(
  "a pattern that would never finish is ended (%#)",
  async (schema) => {
    const { validate } = await createValidator(schema, "It");
    expect(await validate(`${"a".repeat(80)}!`)).toEqual({
      problem: expect.stringContaining("took over 2 s"),
    });
    expect(await validate("two words")).toEqual({ value: "two words" });
  },
);
