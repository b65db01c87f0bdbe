import { createHash } from "node:crypto";
import { readFile, readlink } from "node:fs/promises";
import { hostname } from "node:os";
import { systemCode } from "../log/errors.js";

/** A process, told apart from a later one that gets its id. */
export interface Holder {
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
export async function checkProcess({ pid, started }: Holder): Promise<"running" | "gone" | "unsure"> {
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
