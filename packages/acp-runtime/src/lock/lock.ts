import { randomBytes } from "node:crypto";
import { mkdir, readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { RollcallError } from "@rollcall/acp-client";
import { ownerOnly } from "../log/create.js";
import { storageFailure } from "../log/errors.js";
import type { LogFile } from "../log/names.js";
import { type Holder, isRunning, thisProcess } from "./holder.js";

const attempts = 4;
const heartbeatMs = 5_000;
/** Only for a holder on another machine or in another container, whose process we cannot see. */
const staleMs = 30_000;

/**
 * Each contender puts down a file named for its process, and then looks for others: it holds the lock if
 * none of them lives. So a dead writer's claim clears at once, where a lock that goes by age alone makes
 * the next run wait, and no two can win by both clearing the same one.
 */
export async function lockLog(file: LogFile): Promise<() => Promise<void>> {
  const self = await thisProcess();
  const claim = `${file.path}@${self.place}-${self.pid}-${self.started}-${randomBytes(4).toString("hex")}.lock`;
  const withdraw = () => rm(claim, { force: true }).catch(() => {});
  try {
    await mkdir(dirname(claim), { recursive: true, mode: 0o700 });
    for (let attempt = 1; ; attempt++) {
      await writeFile(claim, "", { mode: ownerOnly });
      const rival = await findRival(file, claim, self);
      if (!rival) break;
      if (attempt === attempts) throw busy(file, rival, self);
      // Two that came together have seen each other. Both step back, and one returns first.
      await withdraw();
      await delay(Math.random() * 40 * attempt);
    }
  } catch (error) {
    await withdraw();
    throw storageFailure(file, "lock", error);
  }
  const beat = () => void utimes(claim, new Date(), new Date()).catch(() => {});
  const heartbeat = setInterval(beat, heartbeatMs).unref();
  return () => {
    clearInterval(heartbeat);
    return withdraw();
  };
}

async function findRival(file: LogFile, ownClaim: string, self: Holder): Promise<Holder | undefined> {
  const folder = dirname(file.path);
  for (const entry of await readdir(folder)) {
    const [, log, place = "", pid, started = ""] = /^(.+)@(\w+)-(\d+)-(\d*)-\w+\.lock$/.exec(entry) ?? [];
    if (log !== basename(file.path) || entry === basename(ownClaim)) continue;
    const holder = { place, pid: Number(pid), started };
    const claim = join(folder, entry);
    if (await (place === self.place ? isRunning(holder) : isFresh(claim))) return holder;
    await rm(claim, { force: true });
  }
  return undefined;
}

function isFresh(claim: string): Promise<boolean> {
  return stat(claim).then(
    ({ mtimeMs }) => Date.now() - mtimeMs < staleMs,
    () => false,
  );
}

function busy({ name }: LogFile, rival: Holder, self: Holder): RollcallError {
  const here = rival.place === self.place;
  const local = rival.pid === self.pid ? "this process" : `process ${rival.pid}`;
  const holder = here ? local : `process ${rival.pid} on another machine or in another container`;
  return new RollcallError("conversation-busy", `The conversation ${name} is open in ${holder}`, {
    hint: here
      ? "Close it there first, or fork it by replay."
      : `Close it there first. If that process is gone, its lock clears within ${staleMs / 1000} seconds.`,
  });
}
