import { isDeepStrictEqual } from "node:util";
import { RollcallError } from "@rollcall/acp-client";
import { checkApproveFor, policyNames } from "@rollcall/acp-client/internal";
import type { Endpoint } from "@rollcall/engine-profiles";
import { withoutUndefined } from "@rollcall/helpers";
import { isSameData } from "../same-data.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { TurnPolicy } from "../types/live.js";
import type { StoredSettings } from "../types/stored.js";

export const choiceNames = ["model", "mode", "effort"] as const;

/** Fills in what the caller left out with the settings from the log. */
export function withStoredSettings(
  given: ConversationSettings,
  stored: StoredSettings,
): ConversationSettings {
  const named = given.model ?? given.launch?.endpoint?.model;
  const earlier = stored.model ?? stored.endpoint?.model;
  const changesModel = named !== undefined && earlier !== undefined && named !== earlier;
  const endpoint = given.launch?.endpoint ?? (stored.endpoint as Endpoint | undefined);
  return {
    ...given,
    // A resumed session keeps its model, whatever the endpoint's now is.
    model: changesModel ? named : (given.model ?? stored.model),
    // Each model has efforts of its own.
    effort: changesModel ? given.effort : (given.effort ?? stored.effort),
    mode: given.mode ?? stored.mode,
    instructions: given.instructions ?? stored.instructions,
    launch: {
      ...given.launch,
      ...withoutUndefined({ sandbox: given.launch?.sandbox ?? stored.sandbox }),
      endpoint: endpoint && {
        ...endpoint,
        model: given.launch?.endpoint?.model ?? given.model ?? stored.endpoint?.model,
      },
    },
  };
}

/** The endpoint is stored so that forgetting to give it again never sends a private conversation to the vendor. */
export function settingsToStore({
  model,
  mode,
  effort,
  instructions,
  launch,
}: ConversationSettings): StoredSettings {
  const { url, api, model: endpointModel } = launch?.endpoint ?? {};
  const endpoint = url === undefined ? undefined : { url: maskUrl(url), api, model: endpointModel };
  return { model, mode, effort, instructions, endpoint, sandbox: launch?.sandbox || undefined };
}

/** A user name or a query can be a credential. */
function maskUrl(url: string): string {
  return url.replace(/(?<=^[^/]*\/\/)[^/?]*@/, "***@").replace(/\?.*/s, "?***");
}

/** Refuses an endpoint that came back from the log with a part masked. */
export function refuseMaskedEndpoint(endpoint: Endpoint | undefined): void {
  if (!endpoint?.url.includes("***")) return;
  throw new RollcallError("invalid-option", `The conversation runs on the endpoint ${endpoint.url}`, {
    hint: "Give that endpoint again. A part of its URL is not stored, since it could hold a credential.",
  });
}

/** A change of `undefined` changes nothing. */
export function withChanges(
  settings: ConversationSettings,
  changes: ConversationSettings,
): ConversationSettings {
  const config = changes.config ? { ...settings.config, ...changes.config } : settings.config;
  const sandbox = changes.launch?.sandbox ?? settings.launch?.sandbox;
  const launch = { ...settings.launch, ...changes.launch, ...withoutUndefined({ sandbox }) };
  return { ...settings, ...withoutUndefined(changes), config, launch };
}

/**
 * A prompt's settings on top of the current ones. They may have come through a socket, so a value that is the
 * same as data keeps its identity, and restarts nothing.
 */
export function withPromptSettings(
  current: ConversationSettings,
  given: ConversationSettings,
): ConversationSettings {
  const before = current.launch ?? {};
  const asked = withStoredSettings(given, { ...settingsToStore(current), endpoint: before.endpoint });
  const { endpoint, env, timeouts, secrets = [], ...launch } = asked.launch ?? {};
  // The key that was given for one server must not go to another.
  const sameServer = endpoint?.url === before.endpoint?.url;
  const merged = {
    ...(sameServer ? before : { ...before, apiKey: undefined }),
    ...withoutUndefined(launch),
    endpoint: endpoint && { ...(sameServer && before.endpoint), ...withoutUndefined(endpoint) },
    env: { ...before.env, ...env },
    timeouts: { ...before.timeouts, ...timeouts },
    secrets: [...new Set([...(before.secrets ?? []), ...secrets])],
  };
  const isSameLaunch = isSameData(merged, {
    ...before,
    env: { ...before.env },
    timeouts: { ...before.timeouts },
    secrets: before.secrets ?? [],
  });
  const changes = Object.entries(withoutUndefined(asked)).filter(
    ([key, value]) => !isSameData(value, current[key as keyof ConversationSettings]),
  );
  return {
    ...current,
    ...Object.fromEntries(changes),
    effort: asked.effort,
    // A schema is for one answer, and must not shape the next client's.
    ...(!isSameData(given.outputSchema, current.outputSchema) && { outputSchema: given.outputSchema }),
    launch: isSameLaunch ? current.launch : merged,
  };
}

export function checkPolicy({ approve, answerTimeoutMs = 0 }: TurnPolicy): void {
  // The agent may be on a host, where a rule can name a folder that is not here.
  if (approve !== undefined) checkApproveFor(approve, { sharesDisk: false });
  if (!(answerTimeoutMs >= 0))
    throw new RollcallError("invalid-option", "answerTimeoutMs must be zero or more");
}

/** Any other setting is given to the agent only as it starts. */
const changeable = new Set([...choiceNames, ...policyNames, "config", "onEvent"]);

export function needsNewAgent(before: ConversationSettings, after: ConversationSettings): boolean {
  const keys = Object.keys({ ...before, ...after }) as (keyof ConversationSettings)[];
  return keys.some((key) => !changeable.has(key) && !isDeepStrictEqual(before[key], after[key]));
}
