import { resolve } from "node:path";
import { checkApprove, RollcallError } from "@rollcall/acp-client";
import { findLauncher } from "./conversation/launcher.js";
import { LiveConversation } from "./conversation/live-conversation.js";
import { newPlace, storedPlace } from "./conversation/place.js";
import { Pool } from "./conversation/pool.js";
import { withCarried } from "./conversation/settings.js";
import { fork } from "./fork.js";
import { lockLog } from "./lock/lock.js";
import { listConversations, readConversation, readSummary, removeConversation } from "./log/folder.js";
import { logFile } from "./log/names.js";
import { LogWriter } from "./log/writer.js";
import type { Runtime, RuntimeOptions } from "./types/runtime.js";

/** Touches no file and starts no process until it is used. */
export function createRuntime(options: RuntimeOptions): Runtime {
  const { stateDir, idleMs = 600_000, maxWarm = 8, replayLimit = 100_000 } = options;
  demand(Boolean(stateDir), "stateDir must name a folder");
  demand(!Number.isNaN(Number(idleMs)), "idleMs must be a number");
  demand(maxWarm >= 0, "maxWarm must be zero or more");
  demand(replayLimit >= 1000, "replayLimit must be 1000 or more");

  const folder = resolve(stateDir, "conversations");
  const pool = new Pool({ idleMs, maxWarm });
  const opened = new Map<string, LiveConversation>();
  let closed = false;

  const open: Runtime["open"] = async (name, { engine, cwd, host, ...given } = {}) => {
    if (given.approve !== undefined) checkApprove(given.approve);
    const log = await LogWriter.open(logFile(folder, name));
    try {
      const asked = { engine, cwd, host };
      const place = log.header ? await storedPlace(name, log.header, asked) : newPlace(name, asked);
      const launcher = await findLauncher(options, place);
      if (closed) throw new RollcallError("closed", "The runtime is closed");
      const settings = withCarried(given, log.state.settings);
      const onClosed = () => opened.delete(name);
      const conversation = new LiveConversation({
        log,
        place,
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

  /** A native fork keeps the parent still, so that its log and its agent's session tell the same history. */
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
      return conversation.whileCold(({ launch }) => fork({ ...request, options: { launch, ...given } }));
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

function demand(holds: boolean, message: string): void {
  if (!holds) throw new RollcallError("invalid-option", message);
}
