import { readFile, unlink } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-client";
import { checkNameIsFree } from "./fork.js";
import { lockLog } from "./lock.js";
import { createLog, type LogFile } from "./log/file.js";
import { readState } from "./log/folder.js";

/** The new log is whole on disk before the old one goes. */
export async function moveConversation(source: LogFile, target: LogFile): Promise<void> {
  await checkNameIsFree(target);
  const sourceLock = await lockLog(source);
  try {
    if ((await readState(source)).state.queue.size > 0) {
      throw new RollcallError(
        "conversation-busy",
        `${source.name} cannot move while prompts wait in its queue`,
      );
    }
    const targetLock = await lockLog(target);
    await checkNameIsFree(target)
      .then(async () => createLog(target, await readFile(source.path)))
      .finally(() => targetLock.release());
    await unlink(source.path);
  } finally {
    await sourceLock.release();
  }
}
