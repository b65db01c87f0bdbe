import { isInside, realPath } from "../paths.js";
import type { Action, Scope } from "../types.js";
import { type Match, matchesWildcard } from "../wildcard.js";
import { allowsCommand, deniesReached } from "./match-command.js";
import { namedFiles } from "./named-files.js";
import { reachOf } from "./reach.js";
import { readScript, type SimpleCommand } from "./read-script.js";
import { isFreeVariable } from "./variables.js";
import { joinWords } from "./words.js";

/** A command is its line, its folder and its variables. */
export interface CommandLine {
  line: string;
  cwd: string;
  /** Each is `NAME=VALUE`. */
  variables: readonly string[];
}

/** Each command of a line, each file that it redirects, and each folder that needs a rule. */
export async function lineActions(command: CommandLine, scope: Scope): Promise<Action[]> {
  const actions = await posixActions(command, scope);
  return (scope.platform ?? process.platform) === "win32" ? onWindows(command, actions, scope) : actions;
}

async function posixActions({ line, cwd, variables }: CommandLine, scope: Scope): Promise<Action[]> {
  const script = readScript(line, cwd);
  const folders = [...script.folders];
  const actions = script.commands.flatMap((command) =>
    commandActions({ ...command, variables: [...variables, ...command.variables] }, folders),
  );
  for (const folder of new Set(folders.map((path) => realPath(path)))) {
    if (scope.roots.includes(folder)) continue;
    if (isInside(folder, scope.roots) && !(await scope.protectedPaths.includes(folder))) continue;
    const words = ["cd", folder].map((text) => ({ text, form: "plain" as const }));
    const note = `it runs in ${folder}, which is ${isInside(folder, scope.roots) ? "protected" : "outside the workspace"}`;
    actions.push(...commandActions({ variables: [], words }, []).map((action) => ({ ...action, note })));
  }
  for (const path of script.writes) actions.push({ type: "file", kind: "edit", path });
  for (const path of script.reads) actions.push({ type: "file", kind: "read", path, free: true });
  if (script.broken) actions.push(unknownCommand("the line cannot be parsed", "maybe"));
  else if (script.unknown !== undefined) {
    const part = script.unknown.length > 60 ? `${script.unknown.slice(0, 60)}…` : script.unknown;
    actions.unshift(unknownCommand(`what ${JSON.stringify(part)} does cannot be known before it runs`, "no"));
  }
  return actions;
}

function unknownCommand(note: string, match: Match): Action {
  return { type: "command", note, isAllowedBy: () => false, isDeniedBy: () => match };
}

function commandActions(command: SimpleCommand, folders: readonly string[]): Action[] {
  const reach = reachOf(command.words, folders);
  const variables = command.variables.filter((variable) => !isFreeVariable(variable));
  // A shell runs the file that BASH_ENV names, and other programs run a pager or an editor.
  const hidden =
    reach.hidden ||
    variables.some((each) => /^(?:BASH_\w+|\w*(?:PAGER|_COMMAND)|GIT_CONFIG\w*)[=%]/.test(each));
  const words = [...variables, ...command.words.map(({ text }) => text)];
  const run: Action = {
    type: "command",
    free: command.free && variables.length === 0,
    pattern: joinWords(words).replaceAll("'*'", "*"),
    note:
      variables.length > 0 ? `it sets ${variables.map((each) => each.split("=")[0]).join(", ")}` : undefined,
    isAllowedBy: (pattern) => pattern === undefined || allowsCommand(pattern, command),
    isDeniedBy(pattern) {
      const match = deniesReached(pattern, command.variables, reach.commands);
      return match === "no" && hidden ? "maybe" : match;
    },
    files: () =>
      reach.commands.flatMap(({ words, certain }) =>
        certain ? namedFiles(words, command.folders ?? []) : [],
      ),
  };
  return [
    run,
    ...reach.writes.map((path): Action => ({ type: "file", kind: "edit", path, free: true })),
    ...reach.reads.map((path): Action => ({ type: "file", kind: "read", path, free: true })),
  ];
}

/**
 * On Windows a line may go to cmd.exe, to PowerShell or to a POSIX shell. So a line is known only where they all
 * agree: one command of plain words, or unquoted commands joined by `&&`, `||` or `|`.
 */
async function onWindows(command: CommandLine, asPosix: Action[], scope: Scope): Promise<Action[]> {
  const { line } = command;
  const parts = /['"\\]/.test(line) ? [line] : line.replaceAll(/ 2>&1(?= |$)/g, "").split(/ (?:&&|\|\|?) /);
  const isPlain = (part: string) =>
    !/[&|<>^%!\r\n`]|^\s*(?:\S*=|(?:export|time|if|while|until)\s)/.test(part) &&
    !/[;(){#]/.test(part.replace(/"[^"]*"|'[^']*'/g, ""));
  if (!parts.every(isPlain))
    return [unknownCommand("the shells of Windows read this line differently", "maybe"), ...asPosix];

  // To cmd.exe `g\it` is a path, and to a POSIX shell it is `git`. A rule must allow both readings.
  const slashed = (text: string) => text.replaceAll("\\", "/");
  const asPaths = line.includes("\\") ? await posixActions({ ...command, line: slashed(line) }, scope) : [];
  // Windows ignores case and a program's extension, and cmd.exe ends a word at more than a space.
  const loosely = (text: string) =>
    text
      .toLowerCase()
      .replace(/\.(?:exe|com|cmd|bat)\b|[\\/,=@"']/g, " ")
      .split(/\s+/)
      .filter(Boolean);
  const words = loosely(line);
  const runsShell = parts.some((part) =>
    /^(?:cmd|powershell|pwsh|wsl|(?:ba)?sh)$/.test(loosely(part)[0] ?? ""),
  );
  const hasAllWords = (pattern: string) =>
    loosely(pattern).every((each) => words.some((word) => matchesWildcard(each, word)));
  return [
    ...asPosix,
    ...asPaths.map((action) =>
      action.type === "command"
        ? {
            ...action,
            pattern: undefined,
            isAllowedBy: (pattern?: string) => action.isAllowedBy(pattern && slashed(pattern)),
          }
        : action,
    ),
    {
      type: "command",
      free: true,
      isAllowedBy: () => true,
      isDeniedBy: (pattern) => (runsShell || hasAllWords(pattern) ? "maybe" : "no"),
    },
  ];
}
