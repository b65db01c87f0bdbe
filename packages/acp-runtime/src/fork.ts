import { resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { chooseEngine } from "@rollcall/acp-host/setup";
import { mergeSettings, settingsFromStored, settingsToStore } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import {
  type ConversationPlan,
  type Engines,
  type Location,
  launchAgent,
  planConversation,
} from "./conversation/plan.js";
import { lockLog } from "./lock.js";
import { createLog, type LogFile, newHeader, now, toLines } from "./log/file.js";
import { checkNameIsFree, readSummary } from "./log/folder.js";
import { readLog } from "./log/read.js";
import type { Header, LogRecord } from "./log/records.js";
import { LogState } from "./log/state.js";
import { maskFor, maskRecord } from "./record/secrets.js";
import type { ForkOptions } from "./types/runtime.js";
import type { ConversationSummary } from "./types/stored.js";

export interface ForkRequest {
  parent: LogFile;
  target: LogFile;
  options: ForkOptions;
  engines: Engines;
  /** How the parent's agent is started, if this process has it open. */
  launch?: EngineOptions;
}

interface Branch {
  location: Location;
  records: LogRecord[];
}

/** Copies the parent's records byte for byte, so that those of unknown types come along. */
export async function fork(request: ForkRequest): Promise<ConversationSummary> {
  const { parent, target, options } = request;
  const state = new LogState();
  const pieces: Buffer[] = [];
  const keep = (piece: Buffer) => pieces.push(Buffer.from(piece));
  const { bodyStart, bodyEnd, ...scan } = await readLog(parent, (record) => state.apply(record), keep);
  const header = state.locate(scan.header);
  const body = Buffer.concat(pieces).subarray(bodyStart, bodyEnd);

  await checkNameIsFree(target);
  const lock = await lockLog(target);
  try {
    await checkNameIsFree(target);
    const { location, records } = await (options.replay ? forkByReplay : forkNatively)(
      request,
      header,
      state,
    );
    const lineFeed = Buffer.from(body.length === 0 || body.at(-1) === 0x0a ? "" : "\n");
    const headerLine = toLines([
      newHeader({ ...location, cwd: location.cwd ?? ".", forkedFrom: parent.name }),
    ]);
    await createLog(
      target,
      Buffer.concat([headerLine, body, lineFeed, toLines([...endOfParentsWork(state), ...records])]),
    );
    return await readSummary(target);
  } finally {
    await lock.release();
  }
}

/** The parent's queue and open requests are the parent's alone, or its prompts would run twice. */
function endOfParentsWork(state: LogState): LogRecord[] {
  const queued = [...state.queue.values()].flatMap(({ id, taskId }) => (taskId === undefined ? id : []));
  const cancelled = queued.map(
    (id): LogRecord => ({ type: "abandoned", id, at: now(), outcome: "cancelled" }),
  );
  return [...state.interruptionRecords(), ...cancelled];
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

function isMoved({ engine, cwd, host }: Location, parent: Header): boolean {
  return engine !== parent.engine || cwd !== parent.cwd || host !== parent.host;
}

async function forkByReplay(request: ForkRequest, parent: Header, state: LogState): Promise<Branch> {
  const plan = await planFork(request, parent, state);
  const { location, settings, profile } = plan;
  // A fork that moves is tried first, so that none is created only to die on start.
  if (isMoved(location, parent)) await (await launchAgent(request.engines, plan, settings.launch)).kill();
  const stored = maskRecord({ type: "settings", ...settingsToStore(settings) }, maskFor(settings, profile));
  return { location, records: [{ type: "session", engine: location.engine, via: "replay" }, stored] };
}

async function forkNatively(request: ForkRequest, header: Header, state: LogState): Promise<Branch> {
  const { parent, engines } = request;
  const plan = await planFork(request, header, state);
  const { location, profile } = plan;
  const { engine } = location;
  if (isMoved(location, header))
    throw new RollcallError("invalid-option", "Only a fork by replay can change the engine, folder or host");
  if (!profile.capabilities.fork) throw refusal(profile, "is not known to fork sessions");
  if (state.sessionId === undefined)
    throw refusal(profile, `has no session that holds the history of ${parent.name}`);

  const agent = await launchAgent(engines, plan, plan.settings.launch);
  try {
    const { fork: forks, resume, loadSession } = agent.capabilities;
    if (!forks) throw refusal(profile, "does not offer to fork sessions in this version");
    if (!resume && !loadSession) throw refusal(profile, "cannot reopen a fork later");
    const { id } = await agent.forkSession(state.sessionId);
    return { location, records: [{ type: "session", engine, via: "fork", id }] };
  } finally {
    await agent.close();
  }
}

function refusal({ label }: EngineProfile, reason: string): RollcallError {
  const hint = "Fork by replay, which works on any engine.";
  return new RollcallError("unsupported", `${label} ${reason}`, { engine: label, hint });
}
