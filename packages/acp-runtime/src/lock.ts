import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, readlink, rm, stat, utimes, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { RollcallError } from "@rollcall/acp-client";
import { type LogFile, ownerOnly, storageFailure, systemCode } from "./log/file.js";

const attempts = 4;
const heartbeatMs = 5_000;
/** Only for a holder whose process we cannot identify, such as one on another machine or in another container. */
const staleMs = 30_000;

export interface Lock {
  /** Throws if another process has taken this one for dead, and may be writing. */
  check(): void;
  release(): Promise<void>;
}

export interface Claim extends Holder {
  path: string;
  /** The name of the log's file. */
  log: string;
}

/**
 * Each process creates a claim file with its own name, and holds the lock if no other claim's process is running.
 * Unlike a lock that expires by age, this clears at once when a writer dies, and two cannot both take it over.
 */
export async function lockLog(file: LogFile): Promise<Lock> {
  const self = await thisProcess();
  const claim = `${file.path}@${self.machine}-${self.pid}-${self.started}-${randomBytes(4).toString("hex")}.lock`;
  const withdraw = () => rm(claim, { force: true }).catch(() => {});
  try {
    await mkdir(dirname(claim), { recursive: true, mode: 0o700 });
    for (let attempt = 1; ; attempt++) {
      await writeFile(claim, "", { mode: ownerOnly });
      const other = await removeDeadClaims(file, claim, self);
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
  return {
    check() {
      if (!existsSync(claim)) throw lockLost(file);
    },
    release() {
      clearInterval(heartbeat);
      return withdraw();
    },
  };
}

export async function whileLocked<Result>(file: LogFile, work: () => Promise<Result>): Promise<Result> {
  const lock = await lockLog(file);
  return work().finally(() => lock.release());
}

/** The living claim on each log in a folder, by the name of the log's file. It changes nothing. */
export async function findHolders(folder: string, onlyLog?: string): Promise<Map<string, Claim>> {
  const holders = new Map<string, Claim>();
  const claims = await readClaims(folder).catch(() => []);
  for (const claim of claims.filter(({ log }) => log === (onlyLog ?? log))) {
    if (await isAlive(claim, await thisProcess())) holders.set(claim.log, claim);
  }
  return holders;
}

export async function findHolder({ path }: LogFile): Promise<Claim | undefined> {
  return (await findHolders(dirname(path), basename(path))).get(basename(path));
}

/** Resolves with another claim that is alive, if there is one. */
async function removeDeadClaims(file: LogFile, ownClaim: string, self: Holder): Promise<Holder | undefined> {
  for (const claim of await readClaims(dirname(file.path))) {
    if (claim.log !== basename(file.path) || claim.path === ownClaim) continue;
    if (await isAlive(claim, self)) return claim;
    await rm(claim.path, { force: true });
  }
  return undefined;
}

async function readClaims(folder: string): Promise<Claim[]> {
  return (await readdir(folder)).flatMap((entry) => {
    const [, log, machine = "", pid, started = ""] = /^(.+)@(\w+)-(\d+)-(\d*)-\w+\.lock$/.exec(entry) ?? [];
    return log === undefined ? [] : { path: join(folder, entry), log, machine, pid: Number(pid), started };
  });
}

async function isAlive(claim: Claim, self: Holder): Promise<boolean> {
  const verdict = claim.machine === self.machine ? await checkProcess(claim) : "unsure";
  if (verdict !== "unsure") return verdict === "running";
  const lastBeat = await stat(claim.path).catch(() => undefined);
  return lastBeat !== undefined && Date.now() - lastBeat.mtimeMs < staleMs;
}

function busy({ name }: LogFile, other: Holder, self: Holder): RollcallError {
  const here = other.machine === self.machine;
  const local = other.pid === self.pid ? "this process" : `process ${other.pid}`;
  const holder = here ? local : `process ${other.pid} on another machine or in another container`;
  return new RollcallError("conversation-busy", `The conversation ${name} is open in ${holder}`, {
    hint:
      here && other.started
        ? "Close it there first, or fork it by replay."
        : `Close it there first. If that process is gone, its lock clears within ${staleMs / 1000} seconds.`,
  });
}

function lockLost({ name }: LogFile): RollcallError {
  return new RollcallError("lock-lost", `This process has lost its lock on the conversation ${name}`, {
    hint: "Its lock file was removed, as another writer does after a long pause. Open the conversation again to go on.",
  });
}

/** A process, told apart from a later one that gets its id. */
interface Holder {
  /** The machine and container in which `pid` has a meaning. */
  machine: string;
  pid: number;
  /** Its start time where the system tells, else empty. */
  started: string;
}

export async function thisProcess(): Promise<Holder> {
  const namespace = await readlink("/proc/self/ns/pid").catch(() => "");
  const machine = createHash("sha256").update(`${hostname()} ${namespace}`).digest("hex").slice(0, 12);
  return { machine, pid: process.pid, started: (await linuxStatus(process.pid))?.started ?? "" };
}

/** For a holder on this machine. Without a start time, a process that has its id may be another one. */
async function checkProcess({ pid, started }: Holder): Promise<"running" | "gone" | "unsure"> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCode(error) !== "EPERM") return "gone";
  }
  const status = await linuxStatus(pid);
  // A killed process is a zombie until its parent asks for its status, which some parents never do.
  if (status?.state === "Z") return "gone";
  if (!status || started === "") return "unsure";
  return status.started === started ? "running" : "gone";
}

async function linuxStatus(pid: number): Promise<{ state?: string; started?: string } | undefined> {
  const line = await readFile(`/proc/${pid}/stat`, "latin1").catch(() => undefined);
  const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ");
  return fields && { state: fields[0], started: fields[19] };
}
