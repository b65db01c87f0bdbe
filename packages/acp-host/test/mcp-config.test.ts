import { homedir } from "node:os";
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

  const a = { type: "stdio", command: "x" };
  it.for([
    ["VS Code's file", { inputs: [], servers: { a } }, ["a"]],
    ["VS Code's settings", { "editor.tabSize": 2, mcp: { servers: { a } } }, ["a"]],
    ["a Claude plugin's file", { $schema: "x", a, b: a }, ["a", "b"]],
    ["one whose server is called servers", { servers: a }, ["servers"]],
  ] as const)("reads %s", async ([, content, names]) => {
    const servers = names.map((name) => ({ name, command: "x" }));
    expect(await read(JSON.stringify(content))).toEqual({ servers, warnings: [] });
  });

  it("warns of a second list of servers", async () => {
    expect(await read(JSON.stringify({ mcpServers: { a }, servers: { b: a } }))).toMatchObject({
      servers: [{ name: "a" }],
      warnings: [expect.stringContaining('"servers" has no effect')],
    });
  });

  it("knows the names that editors give to folders, and leaves the workspace's for the session", async () => {
    const args = ["${CLAUDE_PLUGIN_ROOT}${/}x", "${userHome}", "${CLAUDE_PROJECT_DIR}", "${workspaceFolder}"];
    const folder = scratch({ "mcp.json": JSON.stringify({ a: { command: "x", args } }) });
    expect(await readMcpConfig(join(folder, "mcp.json"), {})).toMatchObject({
      servers: [{ args: [join(folder, "x"), homedir(), "${workspaceFolder}", "${workspaceFolder}"] }],
      warnings: [],
    });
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
    ['{ "mcpservers": { "a": { "command": "x" } } }', "mcpServers must be an object of servers by name"],
    ['{ "servers": {\n"a": {} } }', ":2: servers.a needs either"],
    ['{ "a": { "command": "x" },\n"b": { "comand": "x" } }', ":2: b needs either"],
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
