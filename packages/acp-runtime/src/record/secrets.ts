import { childEnvironment } from "@rollcall/acp-transport";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { isSecretValue, Masker, maskJson, secretsOfSettings } from "@rollcall/helpers";
import type { LogRecord } from "../log/records.js";
import type { ConversationSettings } from "../types/conversation.js";

export type Mask = Masker;

/** Hides every credential that the agent or its MCP servers are given or could find in our environment. */
export function maskFor(
  { launch = {}, mcpServers = [] }: ConversationSettings,
  profile: EngineProfile,
): Mask {
  const keys = [launch.apiKey ?? "", launch.endpoint?.apiKey ?? ""].filter(isSecretValue);
  // A stand-in such as `x` would take that letter out of the history.
  const named = (launch.secrets ?? []).filter((secret) => secret.length > 4);
  const inSettings = [profile, launch, launch.endpoint, ...mcpServers].flatMap(secretsOfSettings);
  return new Masker([...keys, ...named, ...inSettings, ...childEnvironment().secrets], { keyShapes: true });
}

export function maskRecord<Record extends LogRecord>(record: Record, mask: Mask): Record {
  if (record.type !== "settings") return maskJson(record, mask);
  // The next run is started with these, so only the texts that could quote a key are masked.
  const endpoint = record.endpoint && { ...record.endpoint, url: mask.maskLong(record.endpoint.url) };
  return { ...record, instructions: record.instructions && mask.mask(record.instructions), endpoint };
}
