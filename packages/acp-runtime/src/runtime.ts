import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { RollcallError } from "@rollcall/acp-client";
import { TurnStream } from "@rollcall/acp-client/internal";
import { bareEngine, emptySetup } from "@rollcall/acp-host/spec/internal";
import { refuseUnknownOptions, withoutUndefined } from "@rollcall/helpers";
import { warnOf } from "./agent.js";
import { OpenConversation } from "./conversation/open-conversation.js";
import { type Engines, type Existing, findLatest, planConversation } from "./conversation/plan.js";
import { dropQueued } from "./conversation/stored-prompt.js";
import { WarmPool } from "./conversation/warm-pool.js";
import { fork } from "./fork.js";
import { whileLocked } from "./lock.js";
import { logFile, newHeader, systemCode } from "./log/file.js";
import {
  findConversation,
  listConversations,
  moveConversation,
  readConversation,
  readState,
  readStatus,
  removeConversation,
} from "./log/folder.js";
import { followTurn, readEvents } from "./log/follow.js";
import { LogWriter } from "./log/writer.js";
import { stopOwner } from "./owner/connection.js";
import { serveConversation } from "./owner/serve.js";
import { joinOwner, startOwner } from "./owner/start.js";
import type { ConversationOptions, Runtime, RuntimeOptions } from "./types/conversation.js";

/** Several commands may start an owner at the same moment, and the losers then join the winner's. */
const ownerStarts = 5;

const optionNames: Record<keyof RuntimeOptions, true> = {
  setup: true,
  stateDir: true,
  engines: true,
  connect: true,
  idleMs: true,
  maxWarm: true,
  replayLimit: true,
  maxQueue: true,
  ownerProgram: true,
};

/** Touches no file and starts no process until it is used. */
export function createRuntime(options: RuntimeOptions): Runtime {
  refuseUnknownOptions(options, optionNames, "a runtime");
  const {
    stateDir = options.setup?.stateDir ?? "",
    idleMs = 600_000,
    maxWarm = 8,
    replayLimit = 100_000,
    maxQueue = 10_000,
  } = options;
  checkOption(Boolean(stateDir), "stateDir must name a folder");
  checkOption(!Number.isNaN(Number(idleMs)), "idleMs must be a number");
  checkOption(maxWarm >= 0, "maxWarm must be zero or more");
  checkOption(replayLimit >= 1000, "replayLimit must be 1000 or more");
  checkOption(maxQueue >= 0, "maxQueue must be zero or more");

  const folder = resolve(stateDir, "conversations");
  const fileOf = (name: string) => logFile(folder, name);
  const pool = new WarmPool({ idleMs, maxWarm });
  const opened = new Map<string, OpenConversation>();
  const openings = new Map<
    string,
    { options: ConversationOptions; conversation: Promise<OpenConversation> }
  >();
  const engines: Engines = {
    ...options,
    setup: options.setup ?? emptySetup(stateDir),
    hasConfig: !!options.setup,
  };
  let closed = false;

  async function openLog(name: string, given: ConversationOptions): Promise<OpenConversation> {
    const log = await LogWriter.open(fileOf(name));
    try {
      const existing = log.header && { ...log.header, settings: log.state.settings };
      const plan = await planConversation(engines, name, given, existing);
      const { location, resume } = plan;
      const checkOpen = () => checkOption(!closed, "The runtime is closed", "closed");
      checkOpen();
      if (!existing) await log.create(newHeader({ ...location, cwd: location.cwd ?? "." }));
      checkOpen();
      if (resume !== undefined)
        log.append({ type: "session", engine: location.engine, via: "native", id: resume });
      log.append(...log.state.interruptionRecords());
      const onClosed = () => [opened, openings].map((each) => each.delete(name));
      const shared = { engines, pool, replayLimit, maxQueue };
      const conversation = new OpenConversation({ ...shared, log, plan, isNew: !existing, onClosed });
      opened.set(name, conversation);
      return conversation;
    } catch (error) {
      await log.close();
      throw error;
    }
  }

  const open: Runtime["open"] = async (name, asked = {}) => {
    const given = withoutUndefined(asked);
    await opened.get(name)?.closing?.catch(() => {});
    const earlier = openings.get(name);
    if (earlier) {
      if (Object.keys(given).length === 0 || isDeepStrictEqual(given, earlier.options))
        return earlier.conversation;
      const hint = "Give the same options, or none. `configure` changes those of an open conversation.";
      throw new RollcallError("conversation-busy", `The conversation ${name} is open with other options`, {
        hint,
      });
    }
    const conversation = openLog(name, given);
    openings.set(name, { options: given, conversation });
    conversation.catch(() => openings.delete(name));
    return conversation;
  };

  const join: Runtime["join"] = async (name, given = {}) => {
    const planWith = (existing: Existing, engine = given.engine) =>
      planConversation(engines, name, { ...given, engine }, existing);
    const makePlan = (existing: Existing) =>
      planWith(existing).catch((error: unknown) => {
        if (given.engine !== undefined || systemCode(error) !== "unknown-engine") throw error;
        // Only the owner knows this engine, as it does a command.
        return planWith(existing, bareEngine(existing.engine, "owner"));
      });
    return joinOwner(fileOf(name), makePlan, {
      checksProfile: given.engine !== undefined || engines.hasConfig,
    });
  };

  const reach: Runtime["reach"] = async (name, { warm, warmForMs, ...given } = {}) => {
    // An owner's agent prints to nobody.
    const forOwner = { ...given, onNoise: undefined };
    const joined = await join(name, forOwner);
    if (joined && warmForMs !== undefined)
      await warnOf([`${name} has an owner already, which keeps its own idle time.`], given.onEvent);
    if (joined) return joined;
    if (!warm) {
      const conversation = await open(name, given);
      const { length } = conversation.status.queue;
      const advice = `To see the results: rollcall sessions watch ${name}`;
      if (length > 0)
        await warnOf([`${name} has queued prompts to run first (${length})\n${advice}`], given.onEvent);
      return conversation;
    }

    const file = fileOf(name);
    const plan = await planConversation(engines, name, forOwner, await findConversation(file));
    for (let attempt = 1; attempt <= ownerStarts; attempt++) {
      await startOwner(engines, { ...options, stateDir }, { name, idleMs: warmForMs }, plan).catch(
        (error: unknown) => {
          if (systemCode(error) !== "conversation-busy" || attempt === ownerStarts) throw error;
          return delay(50 * attempt);
        },
      );
      const started = await joinOwner(file, async () => plan, { checksProfile: true });
      if (started) return started;
    }
    throw new RollcallError("owner-lost", `The owner of ${name} has just ended`, {
      hint: "Nothing was sent. Try again.",
    });
  };

  /** A native fork locks the parent, so that its log and its agent's session hold the same history. */
  const forkOf: Runtime["fork"] = async (name, newName, given = {}) => {
    const request = { parent: fileOf(name), target: fileOf(newName), options: given, engines };
    if (given.replay) return fork(request);
    const conversation = opened.get(name);
    if (conversation) {
      return conversation.runWithoutAgent(({ launch }) => fork({ ...request, launch }));
    }
    await readState(request.parent);
    return whileLocked(request.parent, () => fork(request));
  };

  const turn: Runtime["turn"] = (name, { id: given, collect, ...listeners } = {}) =>
    new TurnStream(listeners, async (stream) => {
      const file = fileOf(name);
      const id = given ?? (await readState(file)).state.lastPromptId;
      if (id === undefined)
        throw new RollcallError("turn-not-found", `The conversation ${name} has had no prompt`);
      return followTurn(stream, { file, id, collect, signal: stream.cancelled });
    });

  const serve: Runtime["serve"] = async (name, given = {}) => {
    const conversation = opened.get(name);
    if (!conversation)
      throw new RollcallError("invalid-option", `Open the conversation ${name} before serving it`);
    return serveConversation(conversation, given);
  };

  const close: Runtime["close"] = async (given) => {
    closed = true;
    const closings = [...opened.values()].map((conversation) => conversation.close(given));
    await Promise.allSettled(closings);
    await Promise.all(closings);
  };

  return {
    open,
    join,
    reach,
    get: (name) => opened.get(name),
    fork: forkOf,
    list: () => listConversations(folder),
    latest: async (where = {}) => findLatest(await listConversations(folder), where),
    move: async (name, target) =>
      moveConversation(
        fileOf(name),
        logFile(resolve(target.stateDir ?? stateDir, "conversations"), target.name),
      ),
    find: async (name) => findConversation(fileOf(name)),
    read: async (name) => readConversation(fileOf(name)),
    status: async (name) => readStatus(fileOf(name)),
    events: (name, given) => readEvents(fileOf(name), given),
    turn,
    serve,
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
