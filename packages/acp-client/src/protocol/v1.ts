import type * as Wire from "@agentclientprotocol/sdk";
import { type Fields, fieldsOf, textOf } from "@rollcall/helpers";
import type { McpServer } from "../types/session.js";
import type { Protocol } from "./protocol.js";
import { isOffered, namedValues, readAgentInfo, readAuthMethods } from "./shared.js";
import { readPlanEntries, sharedUpdates } from "./shared-updates.js";

function wireServer(server: McpServer): Wire.McpServer {
  const { name } = server;
  return "url" in server
    ? { type: server.type, name, url: server.url, headers: namedValues(server.headers) }
    : { name, command: server.command, args: [...(server.args ?? [])], env: namedValues(server.env) };
}

/** In this version a null means "unchanged", where a patch takes it for "cleared". */
function asPatch(update: Fields): Fields {
  return Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null));
}

export const v1: Protocol = {
  version: 1,
  loginMethod: "authenticate",
  logoutMethod: "logout",
  hasBridges: true,
  replaysLate: true,

  initializeParams: ({ info, files, terminal, meta }): Wire.InitializeRequest => ({
    protocolVersion: 1,
    clientInfo: info,
    clientCapabilities: {
      fs: { readTextFile: files, writeTextFile: files },
      terminal,
      auth: { terminal: true },
      elicitation: { form: {} },
      session: { configOptions: { boolean: {} }, notices: {} },
      _meta: meta,
    },
  }),

  readHandshake(result, launch) {
    const agent = fieldsOf(result.agentCapabilities);
    const session = fieldsOf(agent.sessionCapabilities);
    const prompt = fieldsOf(agent.promptCapabilities);
    const mcp = fieldsOf(agent.mcpCapabilities);
    return {
      info: readAgentInfo(result.agentInfo),
      authMethods: readAuthMethods(result.authMethods, launch),
      advertised: {
        fork: isOffered(session.fork),
        loadSession: isOffered(agent.loadSession),
        resume: isOffered(session.resume),
        list: isOffered(session.list),
        close: isOffered(session.close),
        delete: isOffered(session.delete),
        promptImage: isOffered(prompt.image),
        promptAudio: isOffered(prompt.audio),
        embeddedContext: isOffered(prompt.embeddedContext),
        mcpHttp: isOffered(mcp.http),
        mcpSse: isOffered(mcp.sse),
      },
      takesSystemPrompt: isOffered(session.systemPrompt),
      takesDirectories: isOffered(session.additionalDirectories),
      takesStdioMcp: true,
      takesLogout: isOffered(fieldsOf(agent.auth).logout),
    };
  },

  openRequest: (how, params, servers) => [
    `session/${how}`,
    { ...params, mcpServers: servers.map(wireServer) } satisfies Wire.NewSessionRequest,
  ],
  configValue: (value) => (typeof value === "boolean" ? { type: "boolean", value } : { value }),
  legacySelect: (setting, id) =>
    setting === "effort" ? undefined : [`session/set_${setting}`, { [`${setting}Id`]: id }],
  awaitTurnEnd: (prompt) => prompt.send(),
  permissionSubject: (params) => asPatch(fieldsOf(params.toolCall)),

  updates: {
    ...sharedUpdates,
    tool_call: (update, feed) => feed.updateTool(asPatch(update), update, "announced"),
    tool_call_update: (update, feed) => feed.updateTool(asPatch(update), update),
    plan: (raw, feed) => feed.emit({ type: "plan", entries: readPlanEntries(raw.entries), raw }),
    current_mode_update: (update, feed) => feed.reportMode(textOf(update.currentModeId), update),
  },
};
