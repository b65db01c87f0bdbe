import { RollcallError } from "@rollcall/acp-transport";
import type { Endpoint, EngineOptions, EngineProfile, LaunchContext } from "../profile.js";

/** The key of an endpoint that needs none, so that the engine does not reach for the user's own. */
export const placeholderKey = "no-key";

type Handover = Pick<LaunchContext, "apiKey" | "endpoint">;

/** The caller's key and endpoint. What the engine cannot take is refused, never dropped. */
export function checkHandover(
  profile: EngineProfile,
  { apiKey, endpoint }: Pick<EngineOptions, "apiKey" | "endpoint">,
): Handover {
  const key = endpoint?.apiKey || apiKey || undefined;
  if (endpoint) return { apiKey: key, endpoint: checkEndpoint(profile, endpoint) };
  if (key !== undefined && !profile.takes?.apiKey) {
    throw new RollcallError("unsupported", `${profile.label} cannot be handed an API key`, {
      engine: profile.label,
      hint: "Leave the key out, and use the engine's own login or variables.",
    });
  }
  return { apiKey: key };
}

function checkEndpoint({ label, takes }: EngineProfile, endpoint: Endpoint): Handover["endpoint"] {
  const refuse = (code: string, message: string, hint?: string) =>
    new RollcallError(code, message, { engine: label, hint });
  const apis = takes?.apis ?? [];
  const { url, model, api = apis[0] } = endpoint;

  if (api === undefined || apis.length === 0) {
    const hint = "Leave the endpoint out, and set it in the engine's own settings or variables.";
    throw refuse("unsupported", `${label} cannot be handed an endpoint`, hint);
  }
  if (!apis.includes(api)) {
    throw refuse("unsupported", `${label} does not speak the ${api} API. It speaks: ${apis.join(", ")}`);
  }
  if (takes?.needsModel && !model) {
    throw refuse("invalid-option", `${label} needs the name of a model to use an endpoint`);
  }
  // Neither message repeats the URL, which may hold a credential.
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.protocol !== "http:" && parsed?.protocol !== "https:") {
    throw refuse("invalid-option", "The endpoint must be a URL that starts with http:// or https://");
  }
  if (parsed.username || parsed.password) {
    const hint = "Give the credential as the API key.";
    throw refuse("invalid-option", "The endpoint's URL must not hold a user name or a password", hint);
  }
  return { url, api, model: model || undefined };
}

export function keyHint({ takes }: EngineProfile, apiKey: string | undefined): string | undefined {
  if (apiKey)
    return "It was handed the key in ROLLCALL_API_KEY (the apiKey option), so check that key first.";
  return takes?.apiKey ? "Or put an API key in ROLLCALL_API_KEY (the apiKey option)." : undefined;
}

/** Refuses a key that the engine would pass over in favour of another credential. */
export function keyWouldBeIgnored(engine: string, reason: string): RollcallError {
  return new RollcallError(
    "invalid-option",
    `${engine} would not use the key that it was handed: ${reason}.`,
    {
      engine,
      hint: "Unset ROLLCALL_API_KEY (the apiKey option) to use your own set-up, or give the key's server with --endpoint.",
    },
  );
}
