import { resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { chooseEngine } from "@rollcall/acp-host/setup";
import { mergeSettings, settingsFromStored, settingsToStore } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { type ConversationPlan, type Engines, launchAgent, planConversation } from "./conversation/plan.js";
import { type LogFile, newHeader, toLines } from "./log/file.js";
import { createNewLog, readState } from "./log/folder.js";
import { readLog } from "./log/read.js";
import { maskFor, maskRecord } from "./log/recorder.js";
import type { Header, LogRecord } from "./log/records.js";
import { LogState } from "./log/state.js";
import type { ForkOptions } from "./types/conversation.js";
import type { ConversationSummary } from "./types/events.js";

export interface ForkRequest {
  parent: LogFile;
  target: LogFile;
  options: ForkOptions;
  engines: Engines;
  /** How the parent's agent is started, if this process has it open. */
  launch?: EngineOptions;
}

/** Copies the parent's records byte for byte, so that those of unknown types come along. */
export async function fork(request: ForkRequest): Promise<ConversationSummary> {
  const { parent, target, options } = request;
  const state = new LogState();
  const pieces: Buffer[] = [];
  const keep = (piece: Buffer) => pieces.push(piece);
  const { bodyStart, bodyEnd, ...scan } = await readLog(parent, (record) => state.apply(record), keep);
  const header = state.locate(scan.header);
  const body = Buffer.concat(pieces).subarray(bodyStart, bodyEnd);

  await createNewLog(target, async () => {
    const plan = await planFork(request, header, state);
    const { location } = plan;
    const isMoved = (["engine", "cwd", "host"] as const).some((name) => location[name] !== header[name]);
    if (isMoved && !options.replay)
      throw new RollcallError(
        "invalid-option",
        "Only a fork by replay can change the engine, folder or host",
      );
    // A fork that moves is tried first, so that none is created only to die on start.
    if (isMoved) await (await launchAgent(request.engines, plan, plan.settings.launch)).kill();
    const records = options.replay ? replayRecords(plan) : await forkNatively(request, plan, state);
    const lineFeed = Buffer.from(body.length === 0 || body.at(-1) === 0x0a ? "" : "\n");
    const headerLine = toLines([
      newHeader({ ...location, cwd: location.cwd ?? ".", forkedFrom: parent.name }),
    ]);
    // The parent's queue and open requests are the parent's alone, or its prompts would run twice.
    const ends = state.interruptionRecords([...state.queue.keys()]);
    return Buffer.concat([headerLine, body, lineFeed, toLines([...ends, ...records])]);
  });
  const copy = await readState(target);
  return copy.state.summary(target.name, copy.header);
}

/** Where the fork runs, and its settings: those that it inherits, with the caller's over them. */
async function planFork(
  { parent, options, engines, launch }: ForkRequest,
  header: Header,
  state: LogState,
): Promise<ConversationPlan> {
  const { replay, engine, cwd = header.cwd, host = header.host, ...given } = options;
  const { instructions, sandbox } = state.settings;
  // A command is not stored, so giving it again changes no engine.
  const id = typeof engine === "object" ? chooseEngine(engines.setup, { engine, host }).id : undefined;
  const changesEngine = replay && engine !== undefined && id !== header.engine;
  const inherited = changesEngine ? { instructions, sandbox } : state.settings;
  const existing = { engine: header.engine, cwd, host, settings: inherited };
  const plan = await planConversation(engines, parent.name, { ...given, engine }, existing, { moves: true });
  const settings = mergeSettings(mergeSettings(settingsFromStored(inherited), { launch }), plan.settings);
  const location = { engine: plan.profile.id, host, cwd: host === undefined ? resolve(cwd) : cwd };
  return { ...plan, location, settings };
}

function replayRecords({ location, settings, profile }: ConversationPlan): LogRecord[] {
  const stored = maskRecord({ type: "settings", ...settingsToStore(settings) }, maskFor(settings, profile));
  return [{ type: "session", engine: location.engine, via: "replay" }, stored];
}

async function forkNatively(
  { parent, engines }: ForkRequest,
  plan: ConversationPlan,
  state: LogState,
): Promise<LogRecord[]> {
  const { location, profile } = plan;
  if (!profile.capabilities.fork) throw refusal(profile, "is not known to fork sessions");
  if (state.sessionId === undefined)
    throw refusal(profile, `has no session that holds the history of ${parent.name}`);

  const agent = await launchAgent(engines, plan, plan.settings.launch);
  try {
    const { fork: forks, resume, loadSession } = agent.capabilities;
    if (!forks) throw refusal(profile, "does not offer to fork sessions in this version");
    if (!resume && !loadSession) throw refusal(profile, "cannot reopen a fork later");
    const { id } = await agent.forkSession(state.sessionId);
    return [{ type: "session", engine: location.engine, via: "fork", id }];
  } finally {
    await agent.close();
  }
}

function refusal({ label }: EngineProfile, reason: string): RollcallError {
  const hint = "Fork by replay, which works on any engine.";
  return new RollcallError("unsupported", `${label} ${reason}`, { engine: label, hint });
}
