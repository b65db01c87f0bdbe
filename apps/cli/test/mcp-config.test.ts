import { describe, expect, it } from "vitest";
import { runScript, scratch } from "./rollcall.js";

describe("--mcp-config", () => {
  it("reaches the agent in the shape of the protocol", async () => {
    const mcpServers = {
      local: { command: "/bin/server", env: { PORT: 8080 }, cwd: "/srv" },
      remote: { url: "http://mcp.invalid/", headers: { Team: "${TEAM}" } },
      off: { command: "unused", disabled: true },
    };
    const cwd = scratch({ "mcp.json": JSON.stringify({ mcpServers }) });
    const { agent, stderr } = await runScript({ capabilities: "all" }, ["--mcp-config", "mcp.json"], {
      cwd,
      env: { TEAM: "a" },
    });
    expect(stderr).toMatch(/^! mcp.json: the MCP server "local" has "cwd"/);
    expect(agent.received("session/new")[0]?.params?.mcpServers).toEqual([
      { name: "local", command: "/bin/server", args: [], env: [{ name: "PORT", value: "8080" }] },
      { name: "remote", type: "http", url: "http://mcp.invalid/", headers: [{ name: "Team", value: "a" }] },
    ]);
  });
});
