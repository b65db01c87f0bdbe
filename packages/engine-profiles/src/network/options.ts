import { type ConnectOptions, RollcallError, type TransportOptions } from "@rollcall/acp-client";
import { isLoopback, maskUrl, secretsOfSettings, withoutUndefined } from "@rollcall/helpers";
import type { EngineOptions, EngineProfile } from "../profile.js";
import { openTransport } from "./transport.js";

const tokenVariable = "ROLLCALL_AGENT_TOKEN";

/** The options with which `connect` reaches the agent at this profile's URL. Nothing is sent yet. */
export function networkOptions(
  profile: EngineProfile,
  options: EngineOptions,
): ConnectOptions & TransportOptions {
  const {
    bin,
    apiKey,
    endpoint,
    sandbox,
    stateDir: _stateDir,
    denyRead: _denyRead,
    env,
    ...caller
  } = options;
  const label = caller.label ?? profile.label;
  const refuse = (message: string, hint?: string) =>
    new RollcallError("invalid-option", message, { engine: label, hint });

  const variables = Object.keys(withoutUndefined({ ...env, [tokenVariable]: undefined })).length > 0;
  const forProcesses = {
    "The sandbox": sandbox,
    "An endpoint": endpoint,
    "An API key": apiKey,
    "`bin`": bin,
    "A variable": variables,
  };
  const [unusable] = Object.entries(forProcesses).find(([, value]) => value) ?? [];
  if (unusable)
    throw refuse(`${unusable} cannot be applied to an agent at a URL`, "Set it where that agent is started.");

  const shown = maskUrl(profile.command);
  if (!URL.canParse(profile.command)) throw refuse(`${shown} is not a valid URL`);
  const url = new URL(profile.command);
  if (url.username || url.password)
    throw refuse(
      "An agent's URL must not hold a user name or a password",
      `Put its token in ${tokenVariable}.`,
    );
  if (profile.command.includes("***"))
    throw refuse(
      `A part of ${shown} was not stored, since it could hold a credential`,
      "Give that URL again.",
    );

  const token = { ...process.env, ...profile.env, ...env }[tokenVariable]?.trim() || undefined;
  if (token && /[^\x20-\x7e]/.test(token))
    throw refuse(`${tokenVariable} holds a character that no header can carry`);
  const secrets = [...(token ? [token] : []), ...secretsOfSettings({ url: profile.command })];
  const isEncrypted = url.protocol === "https:" || url.protocol === "wss:";
  if (secrets.length > 0 && !isEncrypted && !isLoopback(url)) {
    const hint = "Use https:// or wss://, or a tunnel to localhost.";
    throw refuse(`A token is never sent unencrypted to another machine, as it would be to ${shown}`, hint);
  }

  return {
    ...caller,
    command: shown,
    label,
    transport: () => openTransport({ url, label, token, maxBytes: caller.maxFrameBytes }),
    secrets: [...(caller.secrets ?? []), ...secrets],
    protocolVersion: caller.protocolVersion ?? profile.protocolVersion,
    timeouts: { ...profile.timeouts, ...withoutUndefined(caller.timeouts ?? {}) },
    dialect: { ...profile.dialect, keyHint: "Log in on the machine where this agent runs." },
  };
}
