import { resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { TurnStream } from "@rollcall/acp-client/internal";
import { findLauncher, findProfile } from "./conversation/launcher.js";
import { findLatest, newLocation, storedLocation } from "./conversation/location.js";
import { OpenConversation } from "./conversation/open-conversation.js";
import { checkPolicy, withStoredSettings } from "./conversation/settings.js";
import { dropQueued } from "./conversation/stored-prompt.js";
import { WarmPool } from "./conversation/warm-pool.js";
import { fork } from "./fork.js";
import { lockLog } from "./lock/lock.js";
import { newHeader } from "./log/create.js";
import {
  listConversations,
  readConversation,
  readState,
  readStatus,
  readSummary,
  removeConversation,
} from "./log/folder.js";
import { logFile } from "./log/names.js";
import { LogWriter } from "./log/writer.js";
import { moveConversation } from "./move.js";
import { stopOwner } from "./owner/connection.js";
import { joinOwner } from "./owner/join.js";
import { serveConversation } from "./owner/serve.js";
import { followTurn } from "./stream/follow-turn.js";
import { readEvents } from "./stream/read-events.js";
import type { LiveRuntime } from "./types/live.js";
import type { RuntimeOptions } from "./types/runtime.js";

/** Touches no file and starts no process until it is used. */
export function createRuntime(options: RuntimeOptions): LiveRuntime {
  const { stateDir, idleMs = 600_000, maxWarm = 8, replayLimit = 100_000, maxQueue = 10_000 } = options;
  checkOption(Boolean(stateDir), "stateDir must name a folder");
  checkOption(!Number.isNaN(Number(idleMs)), "idleMs must be a number");
  checkOption(maxWarm >= 0, "maxWarm must be zero or more");
  checkOption(replayLimit >= 1000, "replayLimit must be 1000 or more");
  checkOption(maxQueue >= 0, "maxQueue must be zero or more");

  const folder = resolve(stateDir, "conversations");
  const fileOf = (name: string) => logFile(folder, name);
  const pool = new WarmPool({ idleMs, maxWarm });
  const opened = new Map<string, OpenConversation>();
  let closed = false;

  const open: LiveRuntime["open"] = async (name, { engine, cwd, host, resume, ...given } = {}) => {
    checkPolicy(given);
    const log = await LogWriter.open(fileOf(name));
    try {
      checkOption(
        resume === undefined || !log.header,
        `There is already a conversation named ${name}`,
        "conversation-exists",
      );
      const asked = { engine, cwd, host };
      const location = log.header ? await storedLocation(name, log.header, asked) : newLocation(name, asked);
      const launcher = await findLauncher(options, location);
      const checkOpen = () => checkOption(!closed, "The runtime is closed", "closed");
      checkOpen();
      const isNew = !log.header;
      if (isNew) await log.create(newHeader({ ...location, cwd: location.cwd ?? "." }));
      checkOpen();
      if (resume !== undefined)
        log.append({ type: "session", engine: location.engine, via: "native", id: resume });
      log.append(...log.state.interruptionRecords());
      const settings = withStoredSettings(given, log.state.settings);
      const onClosed = () => opened.delete(name);
      const limits = { replayLimit, maxQueue };
      const conversation = new OpenConversation({
        log,
        isNew,
        location,
        launcher,
        settings,
        pool,
        onClosed,
        ...limits,
      });
      opened.set(name, conversation);
      return conversation;
    } catch (error) {
      await log.close();
      throw error;
    }
  };

  /** A native fork locks the parent, so that its log and its agent's session hold the same history. */
  const forkOf: LiveRuntime["fork"] = async (name, newName, given = {}) => {
    const request = { parent: fileOf(name), target: fileOf(newName), options: given, runtime: options };
    if (given.replay) return fork(request);
    const conversation = opened.get(name);
    if (conversation) {
      return conversation.runWithoutAgent(({ launch }) =>
        fork({ ...request, options: { launch, ...given } }),
      );
    }
    await readSummary(request.parent);
    const lock = await lockLog(request.parent);
    return fork(request).finally(() => lock.release());
  };

  const turn: LiveRuntime["turn"] = (name, { id: given, collect, ...listeners } = {}) =>
    new TurnStream(listeners, async (stream) => {
      const file = fileOf(name);
      const id = given ?? (await readState(file)).state.lastPromptId;
      if (id === undefined)
        throw new RollcallError("turn-not-found", `The conversation ${name} has had no prompt`);
      return followTurn(stream, { file, id, collect, signal: stream.cancelled });
    });

  const serve: LiveRuntime["serve"] = async (name, given = {}) => {
    const conversation = opened.get(name);
    if (!conversation)
      throw new RollcallError("invalid-option", `Open the conversation ${name} before serving it`);
    return serveConversation(fileOf(name), conversation, given);
  };

  const close: LiveRuntime["close"] = async (given) => {
    closed = true;
    const closings = [...opened.values()].map((conversation) => conversation.close(given));
    await Promise.allSettled(closings);
    await Promise.all(closings);
  };

  return {
    open,
    get: (name) => opened.get(name),
    fork: forkOf,
    list: () => listConversations(folder),
    latest: async (where = {}) => findLatest(await listConversations(folder), where),
    move: async (name, target) =>
      moveConversation(
        fileOf(name),
        logFile(resolve(target.stateDir ?? stateDir, "conversations"), target.name),
      ),
    read: async (name) => readConversation(fileOf(name)),
    status: async (name) => readStatus(fileOf(name)),
    events: (name, given) => readEvents(fileOf(name), given),
    turn,
    serve,
    join: async (name, given = {}) => joinOwner(fileOf(name), given, (id) => findProfile(options, id)),
    stop: async (name) => stopOwner(fileOf(name)),
    dropQueued: async (name, turnIds) => dropQueued(fileOf(name), turnIds),
    remove: async (name) => removeConversation(fileOf(name)),
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}

function checkOption(isValid: boolean, message: string, code = "invalid-option"): void {
  if (!isValid) throw new RollcallError(code, message);
}
