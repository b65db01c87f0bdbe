import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { createRuntime, type StoredConversation } from "@rollcall/acp-runtime";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { apiKey } from "../output/secret.js";

export function findStored({ stateDir }: Setup, name: string): Promise<StoredConversation | undefined> {
  return createRuntime({ stateDir })
    .read(name)
    .catch((error: unknown) => {
      if (error instanceof RollcallError && error.code === "conversation-not-found") return undefined;
      throw error;
    });
}

/** A stored endpoint gets the key as one that is given would. */
export function withStoredEndpoint(
  options: EngineOptions,
  stored: StoredConversation | undefined,
): EngineOptions {
  const endpoint = stored?.settings.endpoint;
  if (options.endpoint || !endpoint) return options;
  return { ...options, endpoint: { url: endpoint.url, apiKey } };
}
