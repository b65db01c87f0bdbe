import { isDeepStrictEqual } from "node:util";
import { RollcallError } from "@rollcall/acp-client";
import type { Endpoint } from "@rollcall/engine-profiles";
import type { ConversationSettings } from "../types/conversation.js";
import type { StoredSettings } from "../types/stored.js";

export const choiceNames = ["model", "mode", "effort"] as const;

/** What is given wins over what was chosen earlier. */
export function withCarried(given: ConversationSettings, carried: StoredSettings): ConversationSettings {
  const named = given.model ?? given.launch?.endpoint?.model;
  const earlier = carried.model ?? carried.endpoint?.model;
  const changesModel = named !== undefined && earlier !== undefined && named !== earlier;
  const endpoint = given.launch?.endpoint ?? (carried.endpoint as Endpoint | undefined);
  return {
    ...given,
    // A resumed session keeps its model, whatever the endpoint's now is.
    model: changesModel ? named : (given.model ?? carried.model),
    // Each model has efforts of its own.
    effort: changesModel ? given.effort : (given.effort ?? carried.effort),
    mode: given.mode ?? carried.mode,
    instructions: given.instructions ?? carried.instructions,
    launch: {
      ...given.launch,
      endpoint: endpoint && {
        ...endpoint,
        model: given.launch?.endpoint?.model ?? given.model ?? carried.endpoint?.model,
      },
    },
  };
}

/** The endpoint is kept so that a conversation with a private model never goes on at the vendor's by omission. */
export function carriedOf({
  model,
  mode,
  effort,
  instructions,
  launch,
}: ConversationSettings): StoredSettings {
  const { url, api, model: endpointModel } = launch?.endpoint ?? {};
  const endpoint = url === undefined ? undefined : { url: maskUrl(url), api, model: endpointModel };
  return { model, mode, effort, instructions, endpoint };
}

/** A user name or a query can be a credential. */
function maskUrl(url: string): string {
  return url.replace(/(?<=^[^/]*\/\/)[^/?]*@/, "***@").replace(/\?.*/s, "?***");
}

/** Refuses an endpoint that came back from the log with a part masked. */
export function checkWhole(endpoint: Endpoint | undefined): void {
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
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const config = changes.config ? { ...settings.config, ...changes.config } : settings.config;
  const launch = { ...settings.launch, ...changes.launch };
  return { ...settings, ...Object.fromEntries(given), config, launch };
}

const fixedAtStart = [
  "launch",
  "mcpServers",
  "additionalDirectories",
  "instructions",
  "onPermission",
  "onQuestion",
] as const;

export function needsNewAgent(before: ConversationSettings, after: ConversationSettings): boolean {
  return fixedAtStart.some((key) => !isDeepStrictEqual(before[key], after[key]));
}
