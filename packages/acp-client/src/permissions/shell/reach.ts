import { readScript, type Word } from "./read-script.js";
import { programName, wrappedBy } from "./wrappers.js";

/** A command that runs, or may run, as part of a line. */
export interface ReachedCommand {
  words: readonly Word[];
  /** False if it starts at an argument of a program that is not known to be a wrapper. */
  certain: boolean;
}

/** All that a command reaches through wrappers and nested shells. */
export interface Reach {
  commands: ReachedCommand[];
  /** The files that the nested shells redirect to, and from. */
  writes: (string | undefined)[];
  reads: (string | undefined)[];
  /** It runs further commands, which cannot be seen. */
  hidden: boolean;
}

/** Past these limits the rest counts as hidden, so that the work stays linear in the line's length. */
const deepestNesting = 12;
const mostArgumentsTried = 64;
const mostFolders = 8;

export function reachOf(words: readonly Word[], folders: readonly string[]): Reach {
  const reach: Reach = { commands: [], writes: [], reads: [], hidden: false };

  function visit(words: readonly Word[], certain: boolean, depth: number): void {
    const [program, ...args] = words;
    if (!program) return;
    reach.commands.push({ words, certain });
    reach.hidden ||= depth > deepestNesting || reach.commands.length > 16 * mostArgumentsTried;
    if (reach.hidden && depth > 1) return;
    const { commands = [], lines = [], anyArgument, hidden } = wrappedBy(programName(program.text), args);
    // In `make .` or `pip install source`, the last word is most likely no command.
    if (hidden && (certain || args.length > 0)) reach.hidden = true;
    for (const command of commands) visit(command, certain, depth + 1);
    for (const line of lines) visitLine(line, certain, depth + 1);
    if (!anyArgument || !certain) return;
    for (const [index, { text, form }] of args.slice(0, mostArgumentsTried).entries()) {
      if (form === "plain" && !/^-|^(?:\.|source|at|hash|batch)$/.test(text))
        visit(args.slice(index), false, depth + 1);
    }
  }

  function visitLine({ text, form }: Word, certain: boolean, depth: number): void {
    const scripts = folders.slice(0, mostFolders).map((folder) => readScript(text, folder));
    if (folders.length > mostFolders || folders.length === 0) reach.hidden = true;
    reach.hidden ||= form !== "plain" || scripts.some((script) => script.broken);
    for (const { writes, reads } of scripts) {
      reach.writes.push(...writes);
      reach.reads.push(...reads);
    }
    for (const command of scripts[0]?.commands ?? []) visit(command.words, certain, depth);
  }

  visit(words, true, 0);
  return reach;
}
