import { secretsOfPlan } from "@rollcall/acp-host/spec/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { Masker, maskJson } from "@rollcall/helpers";
import type { LogRecord } from "../log/records.js";
import type { ConversationSettings } from "../types/conversation.js";

/** Hides every credential that the agent or its MCP servers are given or could find in our environment. */
export function maskFor(settings: ConversationSettings, engine: EngineProfile): Masker {
  const secrets = secretsOfPlan({ engine, engineOptions: settings.launch ?? {}, sessionOptions: settings });
  return new Masker([...secrets, ...childEnvironment().secrets], { keyShapes: true });
}

export function maskRecord<Record extends LogRecord>(record: Record, mask: Masker): Record {
  if (record.type !== "settings") return maskJson(record, mask);
  // The next run is started with these, so only the texts that could quote a key are masked.
  const endpoint = record.endpoint && { ...record.endpoint, url: mask.maskLong(record.endpoint.url) };
  return { ...record, instructions: record.instructions && mask.mask(record.instructions), endpoint };
}
