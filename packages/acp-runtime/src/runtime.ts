import { resolve } from "node:path";
import { checkApprove, RollcallError } from "@rollcall/acp-client";
import { findLauncher } from "./conversation/launcher.js";
import { LiveConversation } from "./conversation/live-conversation.js";
import { newLocation, storedLocation } from "./conversation/location.js";
import { withStoredSettings } from "./conversation/settings.js";
import { WarmPool } from "./conversation/warm-pool.js";
import { fork } from "./fork.js";
import { lockLog } from "./lock/lock.js";
import { listConversations, readConversation, readSummary, removeConversation } from "./log/folder.js";
import { logFile } from "./log/names.js";
import { LogWriter } from "./log/writer.js";
import type { Runtime, RuntimeOptions } from "./types/runtime.js";

/** Touches no file and starts no process until it is used. */
export function createRuntime(options: RuntimeOptions): Runtime {
  const { stateDir, idleMs = 600_000, maxWarm = 8, replayLimit = 100_000 } = options;
  checkOption(Boolean(stateDir), "stateDir must name a folder");
  checkOption(!Number.isNaN(Number(idleMs)), "idleMs must be a number");
  checkOption(maxWarm >= 0, "maxWarm must be zero or more");
  checkOption(replayLimit >= 1000, "replayLimit must be 1000 or more");

  const folder = resolve(stateDir, "conversations");
  const pool = new WarmPool({ idleMs, maxWarm });
  const opened = new Map<string, LiveConversation>();
  let closed = false;

  const open: Runtime["open"] = async (name, { engine, cwd, host, ...given } = {}) => {
    if (given.approve !== undefined) checkApprove(given.approve);
    const log = await LogWriter.open(logFile(folder, name));
    try {
      const asked = { engine, cwd, host };
      const location = log.header ? await storedLocation(name, log.header, asked) : newLocation(name, asked);
      const launcher = await findLauncher(options, location);
      if (closed) throw new RollcallError("closed", "The runtime is closed");
      const settings = withStoredSettings(given, log.state.settings);
      const onClosed = () => opened.delete(name);
      const conversation = new LiveConversation({
        log,
        location,
        launcher,
        settings,
        replayLimit,
        pool,
        onClosed,
      });
      opened.set(name, conversation);
      return conversation;
    } catch (error) {
      await log.close();
      throw error;
    }
  };

  /** A native fork locks the parent, so that its log and its agent's session hold the same history. */
  const forkOf: Runtime["fork"] = async (name, newName, given = {}) => {
    const request = {
      parent: logFile(folder, name),
      target: logFile(folder, newName),
      options: given,
      runtime: options,
    };
    if (given.replay) return fork(request);
    const conversation = opened.get(name);
    if (conversation) {
      return conversation.runWithoutAgent(({ launch }) =>
        fork({ ...request, options: { launch, ...given } }),
      );
    }
    await readSummary(request.parent);
    const unlock = await lockLog(request.parent);
    return fork(request).finally(unlock);
  };

  const close = async () => {
    closed = true;
    const closings = [...opened.values()].map((conversation) => conversation.close());
    await Promise.allSettled(closings);
    await Promise.all(closings);
  };

  return {
    open,
    fork: forkOf,
    list: () => listConversations(folder),
    read: async (name) => readConversation(logFile(folder, name)),
    remove: async (name) => removeConversation(logFile(folder, name)),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function checkOption(isValid: boolean, message: string): void {
  if (!isValid) throw new RollcallError("invalid-option", message);
}
