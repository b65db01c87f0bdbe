import { fieldsOf, isFields, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import { joinWords } from "../permissions/shell/words.js";
import type { AgentInfo, AuthMethod } from "../types/agent.js";
import { each, maybe } from "../wire/lenient.js";

// Pieces of the handshake and of session set-up that both versions spell alike.

const text = maybe(z.string());
const words = each(z.string());

const variableList = z.pipe(
  z.array(z.object({ name: z.string(), value: z.string() })),
  z.transform((list) => Object.fromEntries(list.map(({ name, value }) => [name, value]))),
);
// A map in v1, and a list in v2.
const variables = maybe(z.union([variableList, z.record(z.string(), z.string())]));

const info = z.object({ name: text, version: text });
const authMethods = each(
  z.object({
    id: text,
    methodId: text,
    name: text,
    type: text,
    args: words,
    env: variables,
    _meta: maybe(
      z.object({ "terminal-auth": maybe(z.object({ command: z.string(), args: words, env: variables })) }),
    ),
  }),
);

/** Agents mark support with `true` or with an object, whatever the schema asks for. */
export function isOffered(marker: unknown): boolean {
  return marker === true || isFields(marker);
}

export function readAgentInfo(raw: unknown): AgentInfo {
  return withoutUndefined(info.parse(fieldsOf(raw)));
}

/** A command as a person would type it in this platform's shell. */
function lineToType(argv: readonly string[], env: Record<string, string> = {}): string {
  const variables = Object.entries(env).filter(([name]) => /^[A-Z_]\w*$/i.test(name));
  if (process.platform !== "win32") {
    return [...variables.map(([name, value]) => `${name}=${joinWords([value])}`), joinWords(argv)].join(" ");
  }
  const line = argv
    .map((word) => (/^[\w\\/:.=@-]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`))
    .join(" ");
  return [...variables.map(([name, value]) => `set "${name}=${value}"`), line].join(" && ");
}

/** A terminal login is the agent's own command line with more arguments, unless it names another. */
export function readAuthMethods(raw: unknown, launch: readonly string[]): AuthMethod[] {
  return authMethods.parse(raw).flatMap((method) => {
    const id = method.id ?? method.methodId;
    const named = method._meta?.["terminal-auth"];
    const argv = named
      ? [named.command, ...named.args]
      : method.type === "terminal" && [...launch, ...method.args];
    if (id === undefined) return [];
    if (!argv) return withoutUndefined({ id, name: method.name });
    const env = named?.env ?? method.env;
    const terminalOnly = method.type === "terminal" || undefined;
    return withoutUndefined({ id, name: method.name, command: lineToType(argv, env), terminalOnly });
  });
}

export function namedValues(
  values: Readonly<Record<string, string>> = {},
): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** What to run for this method of an answer to `initialize`. Without a `command`, `args` follow the agent's own. */
export function readTerminalLogin(
  handshake: unknown,
  id: string,
): { command?: string; args: string[]; env?: Record<string, string> } | undefined {
  const method = authMethods
    .parse(fieldsOf(handshake).authMethods)
    .find((each) => (each.id ?? each.methodId) === id);
  return method?.type === "terminal"
    ? { args: method.args, env: method.env }
    : method?._meta?.["terminal-auth"];
}
