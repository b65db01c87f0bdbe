import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readMcpConfig } from "../src/setup/mcp-config.js";
import { scratch } from "./support/scratch.js";

const read = (content: string | Buffer, variables = {}) =>
  readMcpConfig(join(scratch({ "mcp.json": content }), "mcp.json"), variables);

describe("an MCP file", () => {
  it("reads a BOM, CRLF, comments, trailing commas and another program's keys", async () => {
    const text =
      '\ufeff{\r\n// mine\r\n"theme": 1, "mcpServers": { "a": { "command": "x", "timeout": 5, }, },\r\n}';
    expect((await read(text)).servers).toEqual([{ name: "a", command: "x" }]);
  });

  it("expands the variables that are set, once, in every kind of value", async () => {
    const mcpServers = {
      local: { command: "${BIN}/x", args: ["${env:TEAM}", "${UNSET:-b}", "$TEAM"], env: { A: "${NESTED}" } },
      remote: { url: "${BASE}/mcp", headers: { Team: "${TEAM:-other}" } },
    };
    const variables = { BIN: "/bin", TEAM: "web", NESTED: "${TEAM}$&", BASE: "http://127.0.0.1:1" };
    expect(await read(JSON.stringify({ mcpServers }), variables)).toEqual({
      servers: [
        { name: "local", command: "/bin/x", args: ["web", "b", "$TEAM"], env: { A: "${TEAM}$&" } },
        { name: "remote", type: "http", url: "http://127.0.0.1:1/mcp", headers: { Team: "web" } },
      ],
      warnings: [],
    });
  });

  it.for([
    [{ args: ["${UNSET}"] }, "${UNSET}"],
    [{ args: ["${input:token}"] }, "${input:token}"],
    [{ cwd: "/srv", description: "Mine", autoApprove: [] }, '"cwd"'],
    [{ excludeTools: ["drop"] }, '"excludeTools"'],
    [{ headers: { A: "b" } }, '"headers"'],
  ] as const)("warns that %j cannot be honoured", async ([entry, named]) => {
    const mcpServers = { a: { command: "x", ...entry }, off: { command: "${UNSET}", enabled: false } };
    expect((await read(JSON.stringify({ mcpServers }))).warnings).toEqual([expect.stringContaining(named)]);
  });

  it.for([
    ['{ "mcpServers": { "a": { "url": "${UNSET}/mcp" } } }', "mcpServers.a.url must be a URL"],
    [Buffer.from('{\n"caf\xe9": 1 }', "latin1"), ":2: the file is not saved as UTF-8"],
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
