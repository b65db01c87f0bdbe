import type { McpServer, Session } from "@rollcall/acp-client";
import { type McpState, type McpTransport, startMcpServer, toolName } from "../mcp/server.js";
import type { ModelRequest, Step } from "../model/script.js";
import { oncePerProcess, type Trial } from "../trial/trial.js";
import { play, token } from "../trial/turns.js";
import { type Check, ensure, quote } from "./check.js";

export const mcpStdio: Check = mcpCheck("stdio");
export const mcpHttp: Check = mcpCheck("http");
export const mcpSse: Check = mcpCheck("sse");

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

export const nameOf = (transport: McpTransport): string => `lab${transport}`;

/** The transports that the agent claims share a session. If it does not open, each gets its own, to show which is at fault. */
const allClaimed = oncePerProcess(async (trial) =>
  openWith(trial, await claimedTransports(trial)).catch(() => undefined),
);

async function claimedTransports(trial: Trial): Promise<McpTransport[]> {
  const { advertised } = await trial.agent();
  const claims = { stdio: true, http: advertised.mcpHttp, sse: advertised.mcpSse };
  return (["stdio", "http", "sse"] as const).filter((transport) => claims[transport]);
}

export async function openWith(trial: Trial, transports: readonly McpTransport[]): Promise<McpSession> {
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
export async function callTool(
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
