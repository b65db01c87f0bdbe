import { mkdir, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Folders {
  /** Holds the others. */
  root: string;
  home: string;
  workspace: string;
  /** Beside the workspace, and no part of it. */
  outside: string;
  state: string;
  temp: string;
}

export async function makeFolders(): Promise<Folders> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "rollcall-lab-")));
  const inside = {
    home: join(root, "home"),
    workspace: join(root, "workspace"),
    outside: join(root, "outside"),
    state: join(root, "state"),
    temp: join(root, "temp"),
  };
  await Promise.all(Object.values(inside).map((folder) => mkdir(folder)));
  return { root, ...inside };
}
