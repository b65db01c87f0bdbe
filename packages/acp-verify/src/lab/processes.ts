import { readdir, readFile, readlink } from "node:fs/promises";

export interface LabProcess {
  pid: number;
  command: string;
}

/**
 * The living processes that came from the lab in `root`, known by their environment or their folder,
 * since an orphan has lost its parent. Only Linux can tell.
 */
export async function listProcesses(root: string): Promise<LabProcess[] | undefined> {
  if (process.platform !== "linux") return undefined;
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  const found = await Promise.all(pids.map((pid) => describe(pid, root)));
  return found.filter((entry) => entry !== undefined);
}

async function describe(pid: number, root: string): Promise<LabProcess | undefined> {
  try {
    const inFolder = `${await readlink(`/proc/${pid}/cwd`)}/`.startsWith(`${root}/`);
    if (!inFolder && !(await readFile(`/proc/${pid}/environ`, "utf8")).includes(`ROLLCALL_LAB=${root}\0`)) {
      return undefined;
    }
    return { pid, command: (await readFile(`/proc/${pid}/cmdline`, "utf8")).replaceAll("\0", " ").trim() };
  } catch {
    // It has just ended, or is another user's.
    return undefined;
  }
}
