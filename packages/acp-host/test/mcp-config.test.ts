import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readMcpConfig } from "../src/setup/mcp-config.js";
import { scratch } from "./support/scratch.js";

const read = (content: string | Buffer) => readMcpConfig(join(scratch({ "mcp.json": content }), "mcp.json"));

describe("an MCP file", () => {
  it("reads a BOM, CRLF, comments, trailing commas and another program's keys", async () => {
    const text =
      '\ufeff{\r\n// mine\r\n"theme": 1, "mcpServers": { "a": { "command": "x", "timeout": 5, }, },\r\n}';
    expect(await read(text)).toEqual([{ name: "a", command: "x" }]);
  });

  it.for([
    ['{ "mcpServers": {\n"a": { "command": "x" }\n"b": {} } }', ":3: not valid JSON"],
    ['{ "servers": {} }', "mcpServers must be an object of servers by name"],
    ['{ "mcpServers": {\n"a": {} } }', ':2: mcpServers.a needs either a "command" or a "url"'],
    ['{ "mcpServers": { "a": { "command": "x", "args": "-v" } } }', "mcpServers.a.args must be a list"],
    ['{ "mcpServers": { "a": { "type": "sse", "command": "x" } } }', 'has a "type" that does not fit'],
    [
      '{ "mcpServers": { "a": { "command": "x" },\n"a": { "command": "y" } } }',
      ":2: mcpServers.a is given twice",
    ],
    ["", "the file is empty"],
    [Buffer.from("\ufeff{}", "utf16le"), "not saved as UTF-8"],
  ] as const)("refuses %s", async ([content, problem]) => {
    await expect(read(content)).rejects.toMatchObject({
      code: "invalid-config",
      message: expect.stringContaining(problem),
    });
  });
});
