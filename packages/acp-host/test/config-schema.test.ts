import { RollcallError } from "@rollcall/acp-client";
import { Ajv } from "ajv";
import fc from "fast-check";
import { expect, it } from "vitest";
import * as z from "zod/mini";
import { parseConfig } from "../src/setup/config/parse.js";
import { configSchema } from "../src/setup/config/schema.js";

const jsonSchema = { ...z.toJSONSchema(configSchema, { target: "draft-7", io: "input" }), title: "Rollcall" };

function accepts(text: string): boolean {
  try {
    parseConfig(text, "config.jsonc");
    return true;
  } catch (error) {
    if (error instanceof RollcallError && error.code === "invalid-config" && error.hint) return false;
    throw error;
  }
}

it("publishes the JSON schema of the config as it is now (update it with `vitest run -u config-schema`)", async () => {
  // Without these two, VS Code marks comments and trailing commas as errors.
  const published = { ...jsonSchema, allowComments: true, allowTrailingCommas: true };
  await expect(`${JSON.stringify(published, null, 2)}\n`).toMatchFileSnapshot("../config.schema.json");
});

it("accepts just what the JSON schema does, and refuses the rest with a mend", () => {
  const validate = new Ajv().compile(jsonSchema);
  const leaf = fc.constantFrom<unknown>(
    "",
    "x",
    "reads",
    1,
    true,
    null,
    [],
    ["x"],
    [1],
    {},
    { x: "y" },
    { x: [] },
  );
  const some = (keys: string[], value: fc.Arbitrary<unknown>) =>
    fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 2 });
  const entry = some(["command", "args", "env", "type", "timeouts", "protocolVersion", "nope"], leaf);
  const section = fc.oneof(leaf, some(["a", "b"], entry), some(["engine", "approve"], leaf));
  const config = some(["engines", "hosts", "plugins", "defaults", "nope"], section);
  fc.assert(
    fc.property(config, (value) => {
      expect(accepts(JSON.stringify(value))).toBe(validate(value));
    }),
    { seed: 3, numRuns: 1000 },
  );
});

it("refuses a file that is cut short, wherever that is", () => {
  const text = '{ "engines": { "a": { "command": "x", "args": ["y"], }, }, /* c */ "plugins": [] }';
  const accepted = Array.from(text, (_, length) => text.slice(0, length)).filter(accepts);
  expect(accepted).toEqual([""]);
});
