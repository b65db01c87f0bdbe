import type { McpServer } from "@rollcall/acp-client";
import { childEnvironment, createMask } from "@rollcall/acp-transport";
import type { LogRecord } from "../log/records.js";
import type { ConversationSettings } from "../types/conversation.js";

export type Mask = (text: string) => string;

/** Keys that nobody told us of, as when a tool prints a `.env` file, but whose shape gives them away. */
const keyShapes =
  /(?<![\w-])(?:(?:sk|xai|glpat|xox[abp])-|(?:gh[opsu]|github_pat|npm|sk_live)_|AIza|AKIA)[\w-]{16,}/g;

export function maskFor({ launch = {}, mcpServers = [] }: ConversationSettings): Mask {
  const keys = [launch.apiKey ?? "", launch.endpoint?.apiKey ?? ""];
  const known = [
    ...keys,
    ...(launch.secrets ?? []),
    ...childEnvironment({ env: launch.env }).secrets,
    ...mcpServers.flatMap(secretsOfServer),
  ];
  // A stand-in such as `x`, for a server that wants no key, would take that letter out of the history.
  const maskKnown = createMask(known.filter((secret) => secret.length > 4));
  // A key has a digit or is all capitals, which tells it from a name such as `npm_config_global_prefix`.
  const hideKey = (word: string) => (/[a-z]/.test(word) && !/\d/.test(word) ? word : "***");
  return (text) => maskKnown(text).replace(keyShapes, hideKey);
}

function secretsOfServer(server: McpServer): readonly string[] {
  if ("command" in server) return childEnvironment({ env: server.env }).secrets;
  return Object.entries(server.headers ?? {})
    .filter(([name]) => /auth|key|token|secret|cookie/i.test(name))
    .flatMap(([, value]) => [value, value.replace(/^\w+ /, "")]);
}

/** Fields that we write ourselves, and that a reader needs as they are. */
const ownFields = new Set(["type", "at", "id", "engine", "via", "of", "outcome"]);

export function maskRecord<Record extends LogRecord>(record: Record, mask: Mask): Record {
  const fields = Object.entries(record).map(([key, value]) => [
    key,
    ownFields.has(key) ? value : maskValue(value, mask),
  ]);
  return Object.fromEntries(fields) as Record;
}

function maskValue(value: unknown, mask: Mask): unknown {
  if (typeof value === "string") return mask(value);
  if (Array.isArray(value)) return value.map((item) => maskValue(item, mask));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [mask(key), maskValue(item, mask)]));
}
