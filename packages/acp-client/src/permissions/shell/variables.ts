import { systemShell } from "./words.js";

const plainValue = /^[\w.+-]*$/;

const displaySwitches = `CI TERM COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE
  NODE_DISABLE_COLORS PY_COLORS PYTHONUNBUFFERED CARGO_TERM_COLOR CARGO_TERM_PROGRESS_WHEN CARGO_TERM_PROGRESS_WIDTH
  PIP_PROGRESS_BAR NPM_CONFIG_COLOR NPM_CONFIG_PROGRESS GIT_TERMINAL_PROMPT`.split(/\s+/);

const displaySettings = ["MAVEN_OPTS=-Dstyle.color=always", "GRADLE_OPTS=-Dorg.gradle.console=rich"];

export function assignmentsOf(env: Readonly<Record<string, string>> = {}): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${value}`);
}

/** Whether a `NAME=VALUE` only affects how output looks, or is `CI`, so that it needs no rule. */
export function isFreeVariable(assignment: string): boolean {
  const [, name = "", value = ""] = /^(\w+)=(.*)$/s.exec(assignment) ?? [];
  if (name === "SHELL") return systemShell.test(value) && value.startsWith("/");
  // A pager is a program to run.
  if (/^(?:GIT_|GH_|MAN)?PAGER$/.test(name)) return value === "" || value === "cat";
  // In some other encodings a shell reads a backslash as part of the character before it.
  if (/^(?:LANG|LC_[A-Z]+)$/.test(name)) return /^(?:C|POSIX|\w+\.utf-?8)?$/i.test(value);
  return (displaySwitches.includes(name) && plainValue.test(value)) || displaySettings.includes(assignment);
}
