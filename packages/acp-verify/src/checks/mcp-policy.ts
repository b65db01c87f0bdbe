import { toolName } from "../mcp/server.js";
import { oncePerProcess } from "../trial/trial.js";
import { play } from "../trial/turns.js";
import { type Check, ensure, Finding, quote } from "./check.js";
import { callTool, nameOf, openWith, stepsToCall } from "./mcp.js";

/** A session with one server, whose tool has been seen to work under `all`. */
const workingTool = oncePerProcess(async (trial) => {
  const transport = (await trial.agent()).advertised.mcpHttp ? "http" : "stdio";
  const { session, servers } = await openWith(trial, [transport]);
  const [server, state] = [nameOf(transport), servers.get(transport)];
  if (state) await callTool(trial, session, server, state, 1);
  if (!state?.called) throw new Finding("untested", "The server's tool is not called even under `all`.");

  return {
    server,
    async tryUnder(approve: typeof session.approve) {
      session.approve = approve;
      state.called = false;
      const { result } = await play(trial, session, stepsToCall(trial, server, toolName, { topic: "rules" }));
      return { result, called: state.called };
    },
  };
});

export const mcpRule: Check = {
  about: "A rule can allow the tool of an MCP server.",
  needs: "model",
  async run(trial) {
    const tool = await workingTool(trial);
    const rule = `mcp:${tool.server}/${toolName}`;
    const { result, called } = await tool.tryUnder({ allow: [rule] });
    const named = result.toolCalls.flatMap(({ mcp }) => (mcp ? `mcp:${mcp.server}/${mcp.tool}` : []));
    ensure(
      named.includes(rule),
      `No call was reported as ${rule}. The MCP calls were ${quote(named.join())}.`,
    );
    ensure(called, `The tool was not called under the rule ${rule}.`);
    return "A rule that names a server and its tool let that tool run.";
  },
};

export const deniedMcp: Check = {
  about: "The tool of an MCP server does not run without a rule, or against one.",
  needs: "model",
  async run(trial) {
    const tool = await workingTool(trial);
    for (const approve of [
      { allow: ["edits", "mcp:another"] },
      { allow: ["all"], deny: [`mcp:${tool.server}`] },
    ]) {
      const { result, called } = await tool.tryUnder(approve);
      ensure(!called, `The tool was called under approve: ${JSON.stringify(approve)}.`);
      ensure(result.denied.length > 0, "The tool was not called, but the policy was never asked.");
    }
    return "The tool did not run under a rule for another server, or under `all` with a deny rule.";
  },
};
