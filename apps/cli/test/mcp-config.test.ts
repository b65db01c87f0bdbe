import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readMcpConfig } from "../src/launch/mcp-config.js";
import { runScript, scratch } from "./rollcall.js";

const read = (content: string | Uint8Array) =>
  readMcpConfig(join(scratch({ "mcp.json": content }), "mcp.json"));

describe("--mcp-config", () => {
  it("reaches the agent in the shape of the protocol", async () => {
    const mcpServers = {
      local: { command: "/bin/server", env: { PORT: 8080 } },
      remote: { url: "http://mcp.invalid/", headers: { Team: "a" } },
      off: { command: "unused", disabled: true },
    };
    const cwd = scratch({ "mcp.json": JSON.stringify({ mcpServers }) });
    const { agent } = await runScript({ capabilities: "all" }, ["--mcp-config", "mcp.json"], { cwd });
    expect(agent.received("session/new")[0]?.params?.mcpServers).toEqual([
      { name: "local", command: "/bin/server", args: [], env: [{ name: "PORT", value: "8080" }] },
      { name: "remote", type: "http", url: "http://mcp.invalid/", headers: [{ name: "Team", value: "a" }] },
    ]);
  });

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
