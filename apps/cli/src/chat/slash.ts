import type { Choice } from "@rollcall/acp-client";
import type { Conversation, SessionState } from "@rollcall/acp-runtime";
import { stderr } from "../output/channel.js";
import { clip, joinLines, pad, width } from "../output/layout.js";
import { plainLine } from "../output/plain.js";

const choicesOf = { model: "models", mode: "modes", effort: "efforts" } as const;
type Setting = keyof typeof choicesOf;

const ownCommands = [
  ["/model", "[name]", "show the models, or choose one"],
  ["/mode", "[name]", "show the modes, or choose one"],
  ["/effort", "[name]", "show the reasoning efforts, or choose one"],
  ["/help", "", "show this"],
  ["/exit", "", "leave"],
] as const;

const keyHelp = [
  ["Ctrl-C", "cancel the turn, or clear the line"],
  ["Ctrl-D", "leave"],
  ["Tab", "complete a command"],
  ["Up, Down", "earlier messages"],
  ["\\ Enter", "go on in a new line"],
] as const;

export function isExit(message: string): boolean {
  return /^\/(exit|quit)$/.test(message.trim());
}

/** Carries out one of our own commands. Resolves with false for any other message, which is the agent's. */
export async function runOwnCommand(
  message: string,
  conversation: Pick<Conversation, "session" | "start" | "configure">,
  signal: AbortSignal,
): Promise<boolean> {
  const [, name, value] = /^\/(model|mode|effort|help)(?:[ \t]+(.+))?$/.exec(message.trim()) ?? [];
  if (name === undefined) return false;
  if (name === "help") {
    stderr.write(joinLines(helpLines(conversation.session)));
    return true;
  }
  const setting = name as Setting;
  const session = await conversation.start({ signal });
  if (value === undefined) stderr.write(joinLines(choiceLines(setting, session)));
  else {
    await conversation.configure({ [setting]: value });
    stderr.write(
      `${stderr.style.green("✓")} The ${setting} is now ${chosenName(setting, session) ?? plainLine(value)}\n`,
    );
  }
  return true;
}

export function chosenName(setting: Setting, session: SessionState): string | undefined {
  const name =
    session[choicesOf[setting]].find(({ id }) => id === session[setting])?.name ?? session[setting];
  return name && plainLine(name);
}

export function completions(line: string, session: SessionState | undefined): string[] {
  if (!line.startsWith("/")) return [];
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
    .filter(([name]) => !ownCommands.some(([own]) => own === name));
}

function helpLines(session: SessionState | undefined): string[] {
  const rows = (commands: readonly (readonly [string, string, string])[]) =>
    commands.map(([name, hint, help]) => [clip(`${name} ${hint}`, 32), help] as const);
  const agents = rows(agentCommands(session));
  const { bold } = stderr.style;
  return [
    ...columns([...rows(ownCommands), ...keyHelp]),
    ...(agents.length > 0 ? ["", bold("The agent's commands"), ...columns(agents)] : []),
  ];
}

function choiceLines(setting: Setting, session: SessionState): string[] {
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
  return rows.map(([term, about]) =>
    (pad(term, first) + stderr.style.dim(clip(about, stderr.columns - first - 1))).trimEnd(),
  );
}
