import { access } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { findLauncher } from "./conversation/launcher.js";
import { type ConversationLocation, newLocation } from "./conversation/location.js";
import { settingsToStore, withStoredSettings } from "./conversation/settings.js";
import { lockLog } from "./lock/lock.js";
import { createLog, newHeader, now, toLines } from "./log/create.js";
import { readSummary } from "./log/folder.js";
import type { LogFile } from "./log/names.js";
import { readLog } from "./log/read.js";
import type { Header, LogRecord } from "./log/records.js";
import { LogState } from "./log/state.js";
import { maskFor, maskRecord } from "./record/secrets.js";
import type { ForkOptions, RuntimeOptions } from "./types/runtime.js";
import type { ConversationSummary } from "./types/stored.js";

export interface ForkRequest {
  parent: LogFile;
  target: LogFile;
  options: ForkOptions;
  runtime: RuntimeOptions;
}

interface Branch {
  location: ConversationLocation & { cwd: string };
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
    const headerLine = toLines([newHeader({ ...location, forkedFrom: parent.name })]);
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
  const queued = [...state.queue.keys()];
  const cancelled = queued.map(
    (id): LogRecord => ({ type: "abandoned", id, at: now(), outcome: "cancelled" }),
  );
  return [...state.interruptionRecords(), ...cancelled];
}

export async function checkNameIsFree({ name, path }: LogFile): Promise<void> {
  const [found] = await Promise.allSettled([access(path)]);
  if (found.status === "rejected") return;
  throw new RollcallError("conversation-exists", `There is already a conversation named ${name}`);
}

async function forkByReplay(
  { target, options, runtime }: ForkRequest,
  parent: Header,
  state: LogState,
): Promise<Branch> {
  const { engine = parent.engine, cwd = parent.cwd, host = parent.host } = options;
  const moved = newLocation(target.name, { engine, cwd, host });
  const location = { ...moved, cwd: moved.cwd ?? cwd };
  const launcher = await findLauncher(runtime, location);
  // A fork that moves is tried first, so that none is created only to die on start.
  if (engine !== parent.engine || location.cwd !== parent.cwd || host !== parent.host) {
    await (await launcher.start(options.launch)).kill();
  }
  const { instructions, sandbox } = state.settings;
  const inherited = options.engine === undefined ? state.settings : { instructions, sandbox };
  const settings = withStoredSettings({ launch: options.launch }, inherited);
  const settingsRecord = maskRecord(
    { type: "settings", ...settingsToStore(settings) },
    maskFor(settings, launcher.profile),
  );
  return { location, records: [{ type: "session", engine, via: "replay" }, settingsRecord] };
}

async function forkNatively(
  request: ForkRequest,
  { engine, cwd, host }: Header,
  state: LogState,
): Promise<Branch> {
  const { parent, options, runtime } = request;
  if (
    [options.engine ?? engine, options.cwd ?? cwd, options.host ?? host].join() !== [engine, cwd, host].join()
  ) {
    throw new RollcallError("invalid-option", "Only a fork by replay can change the engine, folder or host");
  }
  const location = { engine, cwd, host };
  const launcher = await findLauncher(runtime, location);
  const { profile } = launcher;
  if (!profile.capabilities.fork) throw refusal(profile, "is not known to fork sessions");
  if (state.sessionId === undefined)
    throw refusal(profile, `has no session that holds the history of ${parent.name}`);

  const agent = await launcher.start(withStoredSettings({ launch: options.launch }, state.settings).launch);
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
