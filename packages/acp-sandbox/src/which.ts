// This also takes the place of the runtime's own module in the supervisor's bundle. That one starts the program
// `which` for each look-up, and many machines lack it.
import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";

export function whichSync(command: string): string | null {
  const folders = (process.env.PATH ?? "").split(":").filter(Boolean);
  return folders.map((folder) => resolve(folder, command)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
