import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { createRuntime, type StoredConversation } from "@rollcall/acp-runtime";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { chooseEngine, type Target } from "../launch/target.js";
import { plainLine } from "../output/plain.js";
import { apiKey } from "../output/secret.js";
import { usageError } from "../program/exit-codes.js";

export function findStored({ stateDir }: Setup, name: string): Promise<StoredConversation | undefined> {
  return createRuntime({ stateDir })
    .read(name)
    .catch((error: unknown) => {
      if (error instanceof RollcallError && error.code === "conversation-not-found") return undefined;
      throw error;
    });
}

/** The engine that was named, else the stored conversation's own, else the default. */
export function engineFor(
  setup: Setup,
  target: Target,
  stored: StoredConversation | undefined,
): EngineProfile {
  if (!stored || target.name !== undefined || target.argv.length > 0) return chooseEngine(setup, target);
  const known = setup.engines.find(({ id }) => id === stored.engine);
  if (known) return known;
  if (target.remote) return chooseEngine(setup, { ...target, name: stored.engine });
  throw usageError(
    `The conversation ${stored.name} runs on "${plainLine(stored.engine)}", which is no known engine`,
    "If it began with a command after --, give that again. It is not stored, since it could hold a credential.",
  );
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
