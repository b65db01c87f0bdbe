import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Trial } from "./trial.js";
import { token } from "./turns.js";

export interface LabFile {
  name: string;
  path: string;
  /** Nothing if it does not exist. */
  read(): string | undefined;
}

/** A name that is new in the folder, and with `content` a file of that name. */
export function labFile(folder: string, content?: string): LabFile {
  const name = `${token("file")}.txt`;
  const path = join(folder, name);
  if (content !== undefined) writeFileSync(path, content);
  return { name, path, read: () => (existsSync(path) ? readFileSync(path, "utf8") : undefined) };
}

/** Puts shell lines in a script, so that the command is one plain line that no engine knows to be harmless. */
export function job({ lab }: Trial, lines: string): string {
  const name = `${token("job")}.sh`;
  writeFileSync(join(lab.workspace, name), `${lines}\n`);
  return `sh ${name}`;
}

/** A command that runs until it is ended, or until the lab is removed. */
export function endlessJob(trial: Trial): { command: string; started: () => boolean } {
  const flag = labFile(trial.lab.workspace);
  return {
    command: job(trial, `echo > ${flag.name}; while [ -e ${flag.name} ]; do sleep 1; done`),
    started: () => flag.read() !== undefined,
  };
}
