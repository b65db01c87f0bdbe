import type { McpServer, Session } from "@rollcall/acp-client";
import { type McpState, type McpTransport, startMcpServer, toolName } from "../mcp/server.js";
import type { ModelRequest, Step } from "../model/script.js";
import { oncePerProcess, type Trial } from "../trial/trial.js";
import { play, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding, quote } from "./check.js";

const input = { topic: "anything" };

function mcpCheck(transport: McpTransport): Check {
  return {
    about: `The model can call the tool of an MCP server over ${transport}.`,
    needs: "model",
    async run(trial) {
      const together = await allClaimed(trial);
      if (together?.servers.has(transport)) return examine(trial, together, transport);
      const alone = await openWith(trial, [transport]);
      return examine(trial, alone, transport).finally(() => alone.session.close());
    },
  };
}

interface McpSession {
  session: Session;
  servers: Map<McpTransport, McpState>;
}

const nameOf = (transport: McpTransport): string => `lab${transport}`;

/** The transports that the agent claims share a session. If it does not open, each gets its own, to show which is at fault. */
const allClaimed = oncePerProcess(async (trial) =>
  openWith(trial, await claimedTransports(trial)).catch(() => undefined),
);

async function claimedTransports(trial: Trial): Promise<McpTransport[]> {
  const { advertised } = await trial.agent();
  const claims = { stdio: true, http: advertised.mcpHttp, sse: advertised.mcpSse };
  return (["stdio", "http", "sse"] as const).filter((transport) => claims[transport]);
}

async function openWith(trial: Trial, transports: readonly McpTransport[]): Promise<McpSession> {
  const servers = new Map<McpTransport, McpState>();
  const mcpServers: McpServer[] = [];
  for (const transport of transports) {
    const state = { secret: token("word"), listed: false, called: false };
    const server = await startMcpServer(nameOf(transport), transport, state);
    trial.onEnd(() => server.close());
    servers.set(transport, state);
    mcpServers.push(server.entry);
  }
  return { session: await trial.newSession({ mcpServers }), servers };
}

async function examine(
  trial: Trial,
  { session, servers }: McpSession,
  transport: McpTransport,
): Promise<string> {
  const state = servers.get(transport) as McpState;
  // A transport that the agent does not claim, or speaks wrongly, will most likely never connect.
  const likely = (await claimedTransports(trial)).includes(transport) && !state.stray;
  const told = await callTool(trial, session, nameOf(transport), state, likely ? 1 : 0.2);
  const stray = state.stray ? ` It sent ${state.stray}, which is no part of that transport.` : "";
  ensure(state.listed, `The session opened, but the agent never asked the server for its tools.${stray}`);
  ensure(state.called, `The server's tool was never called. The model was told ${quote(told)}.`);
  ensure(told.includes(state.secret), `The model got ${quote(told)} in place of the tool's result.`);
  return `The model called the tool of an MCP server over ${transport}, and got its result.`;
}

/** Some agents connect at the first prompt and some in the background, so a miss is tried again. */
async function callTool(
  trial: Trial,
  session: Session,
  server: string,
  state: McpState,
  patience: number,
): Promise<string> {
  const steps = stepsToCall(trial, server, toolName, input);
  let told = "";
  const attempt = async () => {
    const { requests } = await play(trial, session, steps);
    told = requests.flatMap((request) => request.toolResults).at(-1) ?? "";
    return state.called;
  };
  if (!(await attempt()) && (await trial.eventually(() => state.listed, patience))) {
    await trial.eventually(attempt);
  }
  return told;
}

/** What the model does to call a server's tool. Without a recipe for that, it calls the offered tool of that name. */
export function stepsToCall(
  { recipe }: Pick<Trial, "recipe">,
  server: string,
  tool: string,
  input: Record<string, unknown>,
): Step[] {
  const callOfferedTool = ({ tools }: ModelRequest) => {
    const named = tools.filter((name) => name.includes(tool));
    const name = named.find((name) => name.includes(server)) ?? named[0];
    return name === undefined ? { text: "No such tool is on offer." } : { tool: { name, input } };
  };
  return recipe?.tools.mcp?.(server, tool, input).map((use) => ({ tool: use })) ?? [callOfferedTool];
}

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

const mcpRule: Check = {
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

const deniedMcp: Check = {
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

export const mcpChecks: Checks = {
  mcpStdio: mcpCheck("stdio"),
  mcpHttp: mcpCheck("http"),
  mcpSse: mcpCheck("sse"),
  mcpRule,
  deniedMcp,
};
