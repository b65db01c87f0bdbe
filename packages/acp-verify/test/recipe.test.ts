import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readRecipe } from "../src/index.js";
import { folder } from "./reports.js";

function read(text: string) {
  const file = join(folder(), "recipe.jsonc");
  writeFileSync(file, text);
  return readRecipe(file);
}

it("reads a file as people save it, and fills a tool's template with text that stays text", async () => {
  const recipe = await read(
    `\ufeff{ // Mine
      "models": ["a"], "env": { "PORT": 80, "CONFIG": { "url": "{url}" } },
      "tools": {
        "write": { "name": "save", "input": { "files": [{ "at": "{path}", "text": "{content}" }], "force": true } },
        "mcp": [{ "name": "use", "input": { "tool": "{server}/{tool}", "args": "{input}" } }],
      },
    }`.replaceAll("\n", "\r\n"),
  );
  expect(recipe).toMatchObject({ basePath: "/v1", env: { PORT: "80", CONFIG: '{"url":"{url}"}' } });
  expect(recipe.tools.write('C:\\{content} "$&"', "{path}\n")).toEqual({
    name: "save",
    input: { files: [{ at: 'C:\\{content} "$&"', text: "{path}\n" }], force: true },
  });
  expect(recipe.tools.mcp?.("s", "t", { n: 1 })).toEqual([
    { name: "use", input: { tool: "s/t", args: { n: 1 } } },
  ]);
});

it.each([
  ["", ":1: the file is empty"],
  ["{}", "models"],
  ['{ "models": ["a"],\n"tool": {} }', 'Unrecognized key: "tool"'],
  [
    '{ "models": ["a"], "tools": {\n"read": { "name": "r", "input": { "p": "{file}" } } } }',
    ":2: tools.read: its input must use {path}",
  ],
  ['{ "models": ["a"], "files": { "a/../../b": "" } }', "files: each path must be relative"],
  ['{ "models": ["a"], "env": { "A": null } }', "env.A: cannot be null"],
])("refuses %j", async (text, message) => {
  await expect(read(text)).rejects.toMatchObject({
    code: "invalid-recipe",
    message: expect.stringContaining(message),
  });
});
