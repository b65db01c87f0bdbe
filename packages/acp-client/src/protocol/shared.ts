import { fieldsOf, isFields, withoutUndefined } from "@rollcall/acp-transport/internal";
import * as z from "zod/mini";
import type { AgentInfo, AuthMethod } from "../types/agent.js";
import { each, maybe } from "../wire/lenient.js";

// Pieces of the handshake and of session set-up that both versions spell alike.

const text = maybe(z.string());
const words = each(z.string());

const info = z.object({ name: text, version: text });
const authMethods = each(
  z.object({
    id: text,
    methodId: text,
    name: text,
    type: text,
    args: words,
    _meta: maybe(z.object({ "terminal-auth": maybe(z.object({ command: z.string(), args: words })) })),
  }),
);

/** Agents mark support with `true` or with an object, whatever the schema asks for. */
export function isOffered(marker: unknown): boolean {
  return marker === true || isFields(marker);
}

export function readAgentInfo(raw: unknown): AgentInfo {
  return withoutUndefined(info.parse(fieldsOf(raw)));
}

/** A terminal login is the agent's own command line with more arguments, unless it names another. */
export function readAuthMethods(raw: unknown, launch: readonly string[]): AuthMethod[] {
  return authMethods.parse(raw).flatMap((method) => {
    const id = method.id ?? method.methodId;
    const named = method._meta?.["terminal-auth"];
    const argv = named
      ? [named.command, ...named.args]
      : method.type === "terminal" && [...launch, ...method.args];
    return id === undefined
      ? []
      : withoutUndefined({ id, name: method.name, command: argv ? argv.join(" ") : undefined });
  });
}

export function namedValues(
  values: Readonly<Record<string, string>> = {},
): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}
