import type * as Wire from "@agentclientprotocol/sdk/experimental/v2";
import { RpcError } from "@rollcall/acp-transport";
import {
  type Fields,
  fieldsOf,
  numberOf,
  rpcCodes,
  textOf,
  withoutUndefined,
} from "@rollcall/acp-transport/internal";
import type { SessionFeed } from "../session/feed.js";
import type { McpServer } from "../types/session.js";
import type { Protocol } from "./protocol.js";
import { isOffered, namedValues, readAgentInfo, readAuthMethods } from "./shared.js";
import { sharedUpdates } from "./shared-updates.js";

function wireServer(server: McpServer): Wire.McpServer {
  const { name } = server;
  return "url" in server
    ? { type: "http", name, url: server.url, headers: namedValues(server.headers) }
    : {
        type: "stdio",
        name,
        command: server.command,
        args: [...(server.args ?? [])],
        env: namedValues(server.env),
      };
}

function failureOf(idle: Fields): RpcError {
  const { code, message, data } = fieldsOf(idle.error);
  const details = { data, method: "session/prompt" };
  return new RpcError(
    numberOf(code) ?? rpcCodes.internalError,
    textOf(message) ?? "The turn failed",
    details,
  );
}

/** The response only acknowledges the prompt. The turn ends when the session goes idle. */
function awaitTurnEnd(response: Promise<unknown>, feed: SessionFeed): Promise<unknown> {
  return new Promise((resolve, reject) => {
    // An idle that ends work which the agent began by itself is not ours.
    let accepted = feed.workState !== "running";
    let ran = false;
    feed.onWorkState = (update) => {
      if (update.state === "running") accepted = ran = true;
      if (update.state !== "idle" || !(ran || (accepted && update.stopReason))) return;
      if (update.stopReason === "error" && update.error) reject(failureOf(update));
      else resolve(update);
    };
    response.then(() => {
      accepted = true;
    }, reject);
  });
}

function readTerminal(update: Fields, feed: SessionFeed, bytes: unknown): void {
  const id = textOf(update.terminalId);
  if (id === undefined) return;
  const terminal = feed.tools.terminal(id);
  if (update.output !== undefined) terminal.output.clear();
  if (typeof bytes === "string") terminal.output.appendBytes(Buffer.from(bytes, "base64"));
  terminal.command = textOf(update.command) ?? terminal.command;
  terminal.exitCode = numberOf(fieldsOf(update.exitStatus).exitCode) ?? terminal.exitCode;
  if (terminal.callId !== undefined)
    feed.reportTool(feed.tools.patch({ toolCallId: terminal.callId }), update);
}

export const v2: Protocol = {
  version: 2,
  loginMethod: "auth/login",
  logoutMethod: "auth/logout",
  hasBridges: false,
  replaysLate: false,

  initializeParams: ({ info, meta }): Wire.InitializeRequest => ({
    protocolVersion: 2,
    info,
    capabilities: { auth: { terminal: {} }, elicitation: { form: {} }, _meta: meta },
  }),

  readHandshake(result, launch) {
    const baseline = isOffered(fieldsOf(result.capabilities).session);
    const session = fieldsOf(fieldsOf(result.capabilities).session);
    const prompt = fieldsOf(session.prompt);
    const authMethods = readAuthMethods(result.authMethods, launch);
    return {
      info: readAgentInfo(result.info),
      authMethods,
      advertised: {
        fork: isOffered(session.fork),
        loadSession: baseline,
        resume: baseline,
        list: baseline,
        close: baseline,
        delete: isOffered(session.delete),
        promptImage: isOffered(prompt.image),
        promptAudio: isOffered(prompt.audio),
        embeddedContext: isOffered(prompt.embeddedContext),
        mcpHttp: isOffered(fieldsOf(session.mcp).http),
        mcpSse: false,
      },
      takesSystemPrompt: isOffered(session.systemPrompt),
      takesDirectories: isOffered(session.additionalDirectories),
      takesLogout: authMethods.length > 0,
    };
  },

  openRequest(how, params, servers) {
    const request = { ...params, mcpServers: servers.map(wireServer) } satisfies Wire.NewSessionRequest;
    return how === "load"
      ? ["session/resume", { ...request, replayFrom: { type: "start" } }]
      : [`session/${how}`, request];
  },
  configValue: (value) => ({ type: typeof value === "boolean" ? "boolean" : "id", value }),
  legacySelect: () => undefined,
  awaitTurnEnd,

  permissionSubject(params) {
    const { type, toolCall, toolCallId, command, cwd } = fieldsOf(params.subject);
    if (type === "tool_call") return { fallbackTitle: params.title, ...fieldsOf(toolCall) };
    const run = type === "command" ? { kind: "execute", rawInput: { command, cwd } } : {};
    return withoutUndefined({ toolCallId: textOf(toolCallId), fallbackTitle: params.title, ...run });
  },

  updates: {
    ...sharedUpdates,
    agent_message: (update, feed) => feed.wholeMessage("text", update),
    agent_thought: (update, feed) => feed.wholeMessage("thought", update),
    user_message: (update, feed) => feed.wholeMessage("user", update),
    tool_call_update: (update, feed) => feed.reportTool(feed.tools.patch(update), update),
    tool_call_content_chunk(update, feed) {
      feed.reportTool(
        feed.tools.patch({ toolCallId: update.toolCallId, moreContent: [update.content] }),
        update,
      );
    },
    terminal_update: (update, feed) => readTerminal(update, feed, fieldsOf(update.output).data),
    terminal_output_chunk: (update, feed) => readTerminal(update, feed, update.data),
    state_update(update, feed) {
      feed.workState = update.state === "idle" ? "idle" : "running";
      feed.onWorkState?.(update);
    },
  },
};
