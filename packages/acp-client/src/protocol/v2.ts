import type * as Wire from "@agentclientprotocol/sdk/experimental/v2";
import { RpcError } from "@rollcall/acp-transport";
import {
  type Fields,
  fieldsOf,
  numberOf,
  rpcCodes,
  textAt,
  textOf,
  withoutUndefined,
} from "@rollcall/helpers";
import type { SessionFeed } from "../session/feed.js";
import type { McpServer } from "../types/session.js";
import { readUsagePatch } from "../wire/usage.js";
import type { PromptSender, Protocol } from "./protocol.js";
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

function readTerminal(update: Fields, feed: SessionFeed, bytes: unknown): void {
  const id = textOf(update.terminalId);
  if (id === undefined) return;
  const terminal = feed.tools.terminal(id);
  if (update.output !== undefined) terminal.output.clear();
  if (typeof bytes === "string") terminal.output.appendBytes(Buffer.from(bytes, "base64"));
  terminal.command = textOf(update.command) ?? terminal.command;
  terminal.exitCode = numberOf(fieldsOf(update.exitStatus).exitCode) ?? terminal.exitCode;
  if (terminal.callId !== undefined) feed.reportTool(feed.tools.refresh(terminal.callId), update);
}

export const v2: Protocol = {
  version: 2,
  loginMethod: "auth/login",
  logoutMethod: "auth/logout",
  hasBridges: false,
  replaysLate: false,
  impliedStopReason: "end_turn",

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
      takesStdioMcp: isOffered(fieldsOf(session.mcp).stdio),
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
  awaitTurnEnd: awaitIdle,

  permissionSubject(params) {
    const { type, toolCall, toolCallId, command, cwd } = fieldsOf(params.subject);
    if (type === "tool_call") return { fallbackTitle: params.title, ...fieldsOf(toolCall) };
    const run = type === "command" ? { kind: "execute", rawInput: { command, cwd } } : {};
    return withoutUndefined({ toolCallId: textOf(toolCallId), fallbackTitle: params.title, ...run });
  },

  updates: {
    ...sharedUpdates,
    usage_update: (update, feed) => feed.reportUsage(readUsagePatch(update), update),
    agent_message: (update, feed) => feed.wholeMessage("text", update),
    agent_thought: (update, feed) => feed.wholeMessage("thought", update),
    user_message(update, feed) {
      feed.noteUserMessage(update);
      feed.wholeMessage("user", update);
    },
    user_message_chunk(update, feed) {
      feed.noteUserMessage(update);
      feed.chunk("user", update);
    },
    replay_complete: (_update, feed) => feed.endReplay(),
    tool_call_update: (update, feed) => feed.updateTool(update, update),
    tool_call_content_chunk: (update, feed) =>
      feed.updateTool({ toolCallId: update.toolCallId, moreContent: [update.content] }, update),
    terminal_update: (update, feed) => readTerminal(update, feed, fieldsOf(update.output).data),
    terminal_output_chunk: (update, feed) => readTerminal(update, feed, update.data),
    state_update: (update, feed) => feed.noteState(update),
  },
};

function endOf(idle: Fields): Fields {
  if (idle.stopReason !== "error") return idle;
  const { code, message, data } = fieldsOf(idle.error);
  const text = textOf(message) ?? "The turn failed, and the agent gave no cause";
  throw new RpcError(numberOf(code) ?? rpcCodes.internalError, text, { data, method: "session/prompt" });
}

/**
 * In v2 the response only says that the prompt was inserted, and so does the echo of its message, which can come first.
 * Our turn ends when the session next goes from running to idle. Any idle before that ends the agent's own work.
 */
function awaitIdle(prompt: PromptSender, feed: SessionFeed): Promise<unknown> {
  const ends: Fields[] = [];
  /** For each echoed user message, how many ends came before it. */
  const endsBefore = new Map<unknown, number>();
  let ourEnd: number | undefined;
  let stopFallback = () => {};

  return new Promise<Fields>((resolve, reject) => {
    function resolveIfEnded(): void {
      const end = ourEnd === undefined ? undefined : ends[ourEnd];
      if (end) resolve(end);
    }
    function onState(update: Fields, wasRunning: boolean): void {
      stopFallback();
      if (update.state !== "idle") return;
      if (wasRunning) ends.push(update);
      // This is a repeated snapshot, or the end of a turn for which the agent never reported `running`.
      else if (ourEnd !== undefined && update.stopReason)
        stopFallback = prompt.afterSilence(() => resolve(update));
      resolveIfEnded();
    }
    function onUserMessage({ messageId }: Fields): void {
      watcher.isInserted = true;
      if (!endsBefore.has(messageId)) endsBefore.set(messageId, ends.length);
    }
    function onResponse(result: unknown): void {
      watcher.isInserted = true;
      ourEnd = endsBefore.get(textAt(result, "messageId")) ?? ends.length;
      resolveIfEnded();
    }
    const watcher = { isInserted: false, onState, onUserMessage };
    feed.watchPrompt(watcher);
    prompt.send(onResponse).catch(reject);
  }).then(endOf);
}
