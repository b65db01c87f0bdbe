import { stat } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-transport";
import { fieldsOf } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import type { Link } from "../agent/link.js";
import type { SessionTable } from "../agent/session-table.js";
import { lateUpdateMs, waitUntilQuiet } from "../agent/timeouts.js";
import type { Opening, OpenParams } from "../protocol/protocol.js";
import { readCommands } from "../protocol/shared-updates.js";
import type { McpServer, Session, SessionOptions } from "../types/session.js";
import { readOpenedSession } from "../wire/session-results.js";
import { LiveSession } from "./live-session.js";

const replayQuietMs = 250;
const replayCapMs = 10_000;

interface OpenRequest {
  how: Opening;
  id?: string;
  options: SessionOptions;
}

function checkServer(server: McpServer, { link, capabilities, handshake }: AgentContext): void {
  const remote = "url" in server;
  const wellFormed = remote ? server.type === "http" || server.type === "sse" : Boolean(server.command);
  if (!server.name || !wellFormed) {
    const needs = 'a name, and either a command or a url with the type "http" or "sse"';
    throw new RollcallError("invalid-option", `The MCP server "${server.name}" needs ${needs}.`);
  }
  if (!remote && !handshake.takesStdioMcp) {
    throw link.refusal("unsupported", `does not take MCP servers over stdio, as "${server.name}" is.`);
  }
  if (remote && !capabilities[server.type === "http" ? "mcpHttp" : "mcpSse"]) {
    throw link.refusal(
      "unsupported",
      `does not take MCP servers over ${server.type}, as "${server.name}" is.`,
    );
  }
}

/** The agent's own folder was checked at its launch, and under a custom seam its disk may not be ours. */
async function checkWorkspace(cwd: string, context: AgentContext): Promise<void> {
  if (cwd === context.cwd || !context.sharesDisk) return;
  const found = await stat(cwd).catch(() => undefined);
  if (!found?.isDirectory()) throw new RollcallError("missing-cwd", `The workspace ${cwd} is not a folder.`);
}

/** Says what the agent would not: that a server's tools are missing. */
async function warnOfBrokenServers(
  session: LiveSession,
  servers: readonly McpServer[],
  context: AgentContext,
  since: number,
) {
  const { dialect, peer } = context.link;
  const hidden = servers.filter((server) =>
    dialect.hidesMcpFailures?.includes("url" in server ? server.type : "stdio"),
  );
  if (hidden.length === 0 || !context.sharesDisk) return;
  const { findMcpFault } = await import("./mcp-servers.js");
  const warn = (name: string, fault: string) => {
    const text = peer.mask(`The MCP server "${name}" ${fault}, so its tools may be missing.`);
    session.feed.emit({ type: "notice", level: "warning", text });
  };
  const faults = await Promise.all(hidden.map((server) => findMcpFault(server, session.cwd)));
  const unsuspected: string[] = [];
  for (const [index, { name }] of hidden.entries()) {
    if (faults[index]) warn(name, faults[index]);
    else unsuspected.push(name);
  }
  // Some agents start their servers only at the first prompt.
  session.feed.beforeNextTurnEnds = async () => {
    const failed = await dialect.findFailedServers?.({ since, stderr: peer.tails().stderr });
    for (const name of unsuspected) if (failed?.includes(name)) warn(name, "did not start");
  };
}

function openParams(
  session: LiveSession,
  { how, id, options }: OpenRequest,
  context: AgentContext,
): OpenParams {
  const { handshake, link } = context;
  const params: OpenParams = { sessionId: id, cwd: session.cwd, _meta: link.dialect.sessionMeta?.(options) };
  const directories = session.roots.slice(1);
  if (directories.length > 0 && handshake.takesDirectories) params.additionalDirectories = directories;
  else if (directories.length > 0) {
    session.checks.warn(
      `${link.label} cannot be told of further folders. The policy covers ${directories.join(", ")}, but name them in the prompt.`,
    );
  }
  const { nativeInstructions } = link.dialect;
  if (options.instructions && nativeInstructions !== true && nativeInstructions !== how) {
    if (!handshake.takesSystemPrompt) session.instructions.text = options.instructions;
    else params.systemPrompt = { mode: "append", content: [{ type: "text", text: options.instructions }] };
  }
  return params;
}

export async function openSession(
  context: AgentContext,
  table: SessionTable,
  request: OpenRequest,
): Promise<Session> {
  const { link, protocol } = context;
  const { how, options } = request;
  const startedAt = Date.now();
  const session = new LiveSession(context, options, () => table.remove(session));
  if (!Array.isArray(options.mcpServers ?? []))
    throw new RollcallError("invalid-option", "`mcpServers` is a list, in which each server has its `name`.");
  for (const server of options.mcpServers ?? []) checkServer(server, context);
  await checkWorkspace(session.cwd, context);
  await session.checks.beforeOpening(session.approve);
  const urls = (options.mcpServers ?? []).flatMap((server) => ("url" in server ? server.url : []));
  await context.confined?.sandbox.prepareSession({ folders: session.roots, urls });
  const servers = options.mcpServers?.length
    ? (await import("./mcp-servers.js")).serversFor(options.mcpServers, session.cwd, context)
    : [];
  const [method, params] = protocol.openRequest(how, openParams(session, request, context), servers);

  // In the table before the request goes out, since updates can come ahead of the response.
  const knownId = how === "load" || how === "resume" ? request.id : undefined;
  if (knownId !== undefined && table.get(knownId)) {
    throw link.refusal("invalid-option", `already has the session ${knownId} open. Close it first.`);
  }
  if (link.dialect.opensOnlyWhenIdle && table.all.some(({ feed }) => feed.turn)) {
    const remedy = "Wait for that turn, or start another agent.";
    throw link.refusal("unsupported", `would end its running turn to open a session. ${remedy}`);
  }
  session.feed.replaying = how !== "new" && (how !== "resume" || protocol.replaysLate);
  session.feed.reopened = how !== "new";
  if (how !== "new" && options.costSoFar) session.feed.usage = { cost: options.costSoFar };
  session.id = knownId ?? "";
  if (knownId === undefined) table.expect(session);
  else table.add(session);

  try {
    const result = await context.withLogin(() => link.call(method, params, link.timeouts.sessionMs));
    const opened = readOpenedSession(result);
    session.id = knownId ?? opened.sessionId ?? "";
    if (!session.id) throw link.error("protocol", `answered ${method} with no sessionId.`);
    if (knownId === undefined && table.get(session.id))
      throw link.error("protocol", `answered ${method} with the id of an open session, ${session.id}.`);
    session.feed.settings.open(opened);
    const { availableCommands } = fieldsOf(result);
    if (availableCommands) session.feed.commands = readCommands(availableCommands);
  } catch (error) {
    table.remove(session);
    throw context.confined?.notices.explain(error) ?? error;
  }
  table.add(session);

  if (!protocol.replaysLate) session.feed.endReplay();
  // What comes straight after the response, such as a banner or history, is no part of the first turn.
  if (how === "load" && protocol.replaysLate)
    await waitUntilQuiet(replayQuietMs, replayCapMs, () => session.replayed);
  else await waitUntilQuiet(lateUpdateMs, 0, () => session.feed.frames);
  session.feed.endReplay();
  if (how === "load") await session.feed.listener.busy;
  try {
    await session.applyApproval();
    await applySettings(session, options, link);
    await warnOfBrokenServers(session, servers, context, startedAt);
  } catch (error) {
    await session.close();
    throw error;
  }
  return session;
}

interface WantedSetting {
  name: string;
  set(): Promise<void>;
  read(): unknown;
}

/** Effort comes after the model, on which its choices depend. */
function wantedSettings(
  session: Session,
  { model, effort, mode, config = {} }: SessionOptions,
): WantedSetting[] {
  return [
    model === undefined
      ? []
      : { name: "model", set: () => session.setModel(model), read: () => session.model },
    effort === undefined
      ? []
      : { name: "effort", set: () => session.setEffort(effort), read: () => session.effort },
    mode === undefined ? [] : { name: "mode", set: () => session.setMode(mode), read: () => session.mode },
    Object.entries(config).map(([name, value]) => ({
      name,
      set: () => session.setConfig(name, value),
      read: () => session.config.find(({ id }) => id === name)?.value,
    })),
  ].flat();
}

/** Sets all that the caller gave, and checks that it still holds at the end, since one change can undo another. */
async function applySettings(session: Session, options: SessionOptions, link: Link): Promise<void> {
  const wanted = wantedSettings(session, options);
  if (wanted.length === 0) return;
  const chosen = new Map<WantedSetting, unknown>();
  const isUndone = (setting: WantedSetting) => !chosen.has(setting) || setting.read() !== chosen.get(setting);
  for (let round = 0; round < 2 && wanted.some(isUndone); round++) {
    for (const setting of wanted.filter(isUndone)) {
      await setting.set();
      if (!chosen.has(setting)) chosen.set(setting, setting.read());
    }
    await waitUntilQuiet(lateUpdateMs, 0, () => 0);
  }
  const undone = wanted.find(isUndone);
  if (!undone) return;
  const [given, reported] = [chosen.get(undone), undone.read()].map(String);
  throw link.error("agent-error", `accepted ${undone.name} = ${given}, but then reports ${reported}.`);
}
