import type { Session } from "@rollcall/acp-client";
import { type McpState, toolName } from "../mcp/protocol.js";
import { type McpTransport, startMcpServer } from "../mcp/server.js";
import type { ModelRequest, Step } from "../model/script.js";
import type { Trial } from "../trial/trial.js";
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
      const name = `lab${transport}`;
      const state: McpState = { secret: token("word"), listed: false, called: false };
      const server = await startMcpServer(name, transport, state);
      let session: Session | undefined;
      try {
        session = await trial.newSession({ mcpServers: [server.entry] });
        const told = await callTool(trial, session, name, state, await patienceFor(trial, transport));
        const stray = state.stray ? ` It sent ${state.stray}, which is no part of that transport.` : "";
        ensure(
          state.listed,
          `The session opened, but the agent never asked the server for its tools.${stray}`,
        );
        ensure(state.called, `The server's tool was never called. The model was told ${quote(told)}.`);
        ensure(told.includes(state.secret), `The model got ${quote(told)} in place of the tool's result.`);
        return `The model called the tool of an MCP server over ${transport}, and got its result.`;
      } finally {
        await session?.close();
        await server.close();
      }
    },
  };
}

/** A transport that the agent does not claim will most likely never connect, so it gets less time. */
async function patienceFor(trial: Trial, transport: McpTransport): Promise<number> {
  const { advertised } = await trial.agent();
  return { stdio: true, http: advertised.mcpHttp, sse: advertised.mcpSse }[transport] ? 1 : 0.2;
}

/** Some agents connect at the first prompt and some in the background, so a miss is tried again. */
async function callTool(trial: Trial, session: Session, server: string, state: McpState, patience: number) {
  const steps = trial.recipe?.tools.mcp?.(server, toolName, input).map((tool) => ({ tool })) ?? [
    offeredTool(server),
  ];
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

function offeredTool(server: string): Step {
  return ({ tools }: ModelRequest) => {
    const named = tools.filter((name) => name.includes(toolName));
    const name = named.find((name) => name.includes(server)) ?? named[0];
    return name === undefined ? { text: "No such tool is on offer." } : { tool: { name, input } };
  };
}
