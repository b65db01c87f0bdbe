import type { Choice } from "@rollcall/acp-client";
import type { SessionState, StoredConversation } from "@rollcall/acp-runtime";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { turnLines } from "../conversations/transcript.js";
import { stderr } from "../output/channel.js";
import { clip, hang, pad, plural, width } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { completePath } from "./attachments.js";

const choicesOf = { model: "models", mode: "modes", effort: "efforts" } as const;
export type Setting = keyof typeof choicesOf;

export const approvalLevels: readonly string[] = ["none", "reads", "edits", "all"];

const ownCommands = [
  ["/attach", "PATH", "send a file with the next message, as @PATH does"],
  ["/edit", "[text]", "write a message in $EDITOR"],
  ["/diff", "", "show what the last turn changed"],
  ["/undo", "", "take back the last turn's changes to files"],
  ["/redo", "", "reverse an /undo"],
  ["/approve", "[level|rule]", "show or change what is allowed without asking"],
  ["/save", "NAME|FILE.md", "name this chat, or write it as Markdown"],
  ["/engine", "[id]", "show the engines, or move this chat to one"],
  ["/model", "[name]", "show the models, or choose one"],
  ["/mode", "[name]", "show the modes, or choose one"],
  ["/effort", "[name]", "show the reasoning efforts, or choose one"],
  ["/help", "[agent]", "show this, or the agent's own commands"],
  ["/exit", "", "leave, as Ctrl-D does"],
] as const;

const keyHelp = [
  ["Enter in a turn", "steer the turn with what you have typed"],
  ["Ctrl-C", "cancel the turn, or clear the line"],
  ["Ctrl-G", "edit the message in $EDITOR"],
  ["Tab", "complete a command or a path"],
  ["Up, Down", "earlier messages"],
  ["\\ Enter", "go on in a new line"],
] as const;

export function isExit(message: string): boolean {
  return /^\/(exit|quit)$/.test(message.trim());
}

function isOwn(name: string): boolean {
  return ownCommands.some(([own]) => own === name);
}

/** A second slash sends the agent a command that has the name of one of ours. */
export function toAgent(message: string): string {
  return isOwn(/^\/(\/\w+)(?:\s|$)/.exec(message)?.[1] ?? "") ? message.slice(1) : message;
}

export function chosenName(setting: Setting, session: SessionState): string | undefined {
  const name =
    session[choicesOf[setting]].find(({ id }) => id === session[setting])?.name ?? session[setting];
  return name && plainLine(name);
}

/** The ways to finish the end of a line, and the part of it that they replace. */
export function completions(
  line: string,
  session: SessionState | undefined,
  folder: string,
  engines: readonly string[],
): [string[], string] {
  const [, path] = /^\/attach +(.*)$/.exec(line) ?? /(?:^|\s)@((?:\\ |\S)*)$/.exec(line) ?? [];
  if (path !== undefined) return [completePath(path, folder), path];
  const [, command] = /^(\/approve|\/engine) /.exec(line) ?? [];
  if (command) {
    const wholes = (command === "/engine" ? engines : approvalLevels).map((value) => `${command} ${value}`);
    return [wholes.filter((whole) => whole.startsWith(line)), line];
  }
  return [line.startsWith("/") ? commandCompletions(line, session) : [], line];
}

function commandCompletions(line: string, session: SessionState | undefined): string[] {
  const [, setting] = /^\/(model|mode|effort) /.exec(line) ?? [];
  const candidates = setting
    ? (session?.[choicesOf[setting as Setting]] ?? []).map((choice) => `/${setting} ${typedName(choice)}`)
    : [...ownCommands.map(([name]) => name), ...agentCommands(session).map(([name]) => name)];
  return candidates.filter((candidate) => candidate.startsWith(line));
}

/** Some ids are URLs or private names. The client takes a choice's name too. */
function typedName({ id, name }: Choice): string {
  return plainLine(/^_|:\/\//.test(id) ? name : id);
}

function agentCommands(session: SessionState | undefined): (readonly [string, string, string])[] {
  return (session?.commands ?? [])
    .map(
      ({ name, hint = "", description = "" }) =>
        [`/${plainLine(name)}`, plainLine(hint), plainLine(description)] as const,
    )
    .map(([name, ...rest]) => [isOwn(name) ? `/${name}` : name, ...rest]);
}

function helpRows(commands: readonly (readonly [string, string, string])[]): (readonly [string, string])[] {
  return commands.map(([name, hint, help]) => [clip(`${name} ${hint}`, 32), help]);
}

/** It fits 24 rows of 80 columns. An agent can have a hundred commands, so they get one line. */
export function helpLines(session: SessionState | undefined): string[] {
  const names = agentCommands(session).map(([name]) => name);
  const agents = clip(`The agent has ${plural(names.length, "command")}: ${names.join(" ")}`, stderr.columns);
  return [...columns([...helpRows(ownCommands), ...keyHelp]), ...(names.length > 0 ? [agents] : [])];
}

export function agentHelpLines(session: SessionState | undefined): string[] {
  const rows = helpRows(agentCommands(session));
  return rows.length > 0 ? columns(rows) : ["This agent lists no commands."];
}

export function engineLines(engines: readonly EngineProfile[], current: EngineProfile): string[] {
  const others = engines.flatMap(({ id }) => (id === current.id ? [] : id)).join(", ");
  return [
    `This chat is on ${plainLine(current.label)}.`,
    ...hang("", `/engine ID moves it to another: ${plainLine(others)}`, stderr.columns).map(stderr.style.dim),
  ];
}

export function choiceLines(setting: Setting, session: SessionState): string[] {
  const choices = session[choicesOf[setting]];
  if (choices.length === 0) return [`This agent lists no ${choicesOf[setting]}.`];
  const rows = choices.map((choice) => {
    const typed = typedName(choice);
    const about = plainLine(choice.description ?? (choice.name === typed ? "" : choice.name));
    return [`${choice.id === session[setting] ? "●" : "○"} ${typed}`, about] as const;
  });
  return [...columns(rows), stderr.style.dim(`/${setting} NAME chooses one.`)];
}

function columns(rows: readonly (readonly [string, string])[]): string[] {
  const first = Math.max(...rows.map(([term]) => width(term))) + 2;
  return rows.flatMap(([term, about]) =>
    hang(pad(term, first), stderr.style.dim(clip(about, 160)), stderr.columns).map((line) => line.trimEnd()),
  );
}

const recapLines = 12;

/** Who is listening, and where a stored conversation had got to. */
export function greetingLines(
  engine: EngineProfile,
  session: SessionState,
  name: string | undefined,
  stored: StoredConversation | undefined,
): string[] {
  const { style, columns } = stderr;
  const mode = chosenName("mode", session);
  const facts = [chosenName("model", session), mode && `mode ${mode}`].filter(Boolean);
  const lines = [
    ...hang("", [style.bold(plainLine(engine.label)), ...facts].join(" · "), columns),
    ...hang(
      "",
      `${name ? `Stored as ${name}. ` : ""}/help lists the commands, and Ctrl-D leaves.`,
      columns,
    ).map(style.dim),
  ];
  const last = stored?.turns.at(-1);
  if (!stored || !last) return lines;
  const [prompt = "", ...rest] = turnLines(last, { style, columns, cwd: stored.cwd });
  const ending = rest.length > recapLines ? [style.dim("  ⋮"), ...rest.slice(-recapLines)] : rest;
  const heading =
    stored.turnCount === 1 ? "The turn so far:" : `The last of ${plural(stored.turnCount, "turn")}:`;
  return [...lines, "", style.dim(heading), prompt, ...ending];
}
