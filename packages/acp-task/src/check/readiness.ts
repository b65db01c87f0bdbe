import { posix } from "node:path";
import { joinWords } from "@rollcall/acp-client/internal";
import { judgingNames, shells } from "./conventions.js";
import type { ShellCommand } from "./shell-line.js";

/** A program that is installed, which no task is meant to write. */
const isInstalled = /^\/|^\.\.\/|[^/.]\/(?:\.?bin|Scripts)\/[^/]+$|(?:^|\/)(?:gradlew|mvnw)$/;
/** After one of these, other programs may be found. */
const changesPrograms = /^(?:\.|source|eval|export|alias|nvm)\b|^\. |\b(?:install|ci|add|sync)\b|\bPATH=/;
/** With any of these, a command may be meant to be missing, or may be a function. */
const hasBranches = /\|\||\(\s*\)|(?:^|[\s;&(])(?:if|case|while|until|function|!)\s/;

const quoted = (text: string) => joinWords([text]);

/** The agent's start waits for this. Most lines are plain words, for which the shell's parser need not load. */
async function commandsOf(line: string): Promise<ShellCommand[]> {
  if (hasBranches.test(line)) return [];
  if (!/^[\w./:@ -]+$/.test(line)) return (await import("./shell-line.js")).readCommands(line);
  return [{ words: line.trim().split(/ +/), folders: [], variables: {}, captured: false }];
}

/**
 * A shell script that runs nothing of the line, and fails with the reason if the line could never pass.
 * A script of the project's own is not looked for, since writing it may be the task.
 */
export async function readinessScript(line: string): Promise<string> {
  const tests = [`"$0" -n -c ${quoted(line)} || exit`];
  const refuseUnless = (test: string, path: string, reason: string) =>
    tests.push(`${test} ${quoted(path)} >/dev/null || { printf %s ${quoted(reason)}; exit 1; }`);
  let isFirst = true;

  for (const { words, folders, variables } of await commandsOf(line)) {
    const [program = "", script = ""] = words;
    if ("PATH" in variables || /[$`*?~\0]/.test([...folders, program].join(""))) break;
    if (program === "" || program === "cd") continue;
    const here = (path: string) =>
      [...folders, path].reduce((from, to) => (to[0] === "/" ? to : posix.join(from, to)), ".");
    if (!program.includes("/")) {
      refuseUnless("command -v", program, `the command ${program} was not found`);
      if (isFirst && shells.test(program) && /^[\w./-]+\/bin\/activate$/.test(script))
        refuseUnless("test -f", here(script), `${script} was not found`);
    } else if (isFirst && isInstalled.test(program)) {
      refuseUnless("test -x", here(program), `the command ${program} was not found`);
    } else if (isFirst && judgingNames.test(program)) {
      tests.push(`test -e ${quoted(here(program))} || exit 0`);
      refuseUnless("test -x", here(program), `${program} is not executable`);
    }
    // A later command may run in the background, or before a `;`, so that its failure does not count.
    if (changesPrograms.test(words.join(" ")) || /[;|\n]|(?<![&>])&(?!&)/.test(line)) break;
    isFirst = false;
  }
  return tests.join("\n");
}
