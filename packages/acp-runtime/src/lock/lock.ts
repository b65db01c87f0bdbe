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
 * Each process creates a claim file with its own name, and holds the lock if no other claim's process is running.
 * Unlike a lock that expires by age, this clears at once when a writer dies, and two cannot both take it over.
 */
export async function lockLog(file: LogFile): Promise<() => Promise<void>> {
  const self = await thisProcess();
  const claim = `${file.path}@${self.machine}-${self.pid}-${self.started}-${randomBytes(4).toString("hex")}.lock`;
  const withdraw = () => rm(claim, { force: true }).catch(() => {});
  try {
    await mkdir(dirname(claim), { recursive: true, mode: 0o700 });
    for (let attempt = 1; ; attempt++) {
      await writeFile(claim, "", { mode: ownerOnly });
      const other = await findOtherHolder(file, claim, self);
      if (!other) break;
      if (attempt === attempts) throw busy(file, other, self);
      // Two processes may have claimed it at the same moment. Each retries after a random delay.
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

async function findOtherHolder(file: LogFile, ownClaim: string, self: Holder): Promise<Holder | undefined> {
  const folder = dirname(file.path);
  for (const entry of await readdir(folder)) {
    const [, log, machine = "", pid, started = ""] = /^(.+)@(\w+)-(\d+)-(\d*)-\w+\.lock$/.exec(entry) ?? [];
    if (log !== basename(file.path) || entry === basename(ownClaim)) continue;
    const holder = { machine, pid: Number(pid), started };
    const claim = join(folder, entry);
    if (await (machine === self.machine ? isRunning(holder) : hasRecentHeartbeat(claim))) return holder;
    await rm(claim, { force: true });
  }
  return undefined;
}

function hasRecentHeartbeat(claim: string): Promise<boolean> {
  return stat(claim).then(
    ({ mtimeMs }) => Date.now() - mtimeMs < staleMs,
    () => false,
  );
}

function busy({ name }: LogFile, other: Holder, self: Holder): RollcallError {
  const here = other.machine === self.machine;
  const local = other.pid === self.pid ? "this process" : `process ${other.pid}`;
  const holder = here ? local : `process ${other.pid} on another machine or in another container`;
  return new RollcallError("conversation-busy", `The conversation ${name} is open in ${holder}`, {
    hint: here
      ? "Close it there first, or fork it by replay."
      : `Close it there first. If that process is gone, its lock clears within ${staleMs / 1000} seconds.`,
  });
}
