import { RollcallError } from "@rollcall/acp-transport";
import { fieldsOf, rpcCodes } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import type { Choice } from "../types/session.js";
import { readConfigOptions } from "../wire/session-results.js";
import type { Setting, Settings } from "./settings.js";

interface Target {
  context: AgentContext;
  sessionId: string;
  settings: Settings;
}

function choose({ link }: AgentContext, what: string, value: string, choices: readonly Choice[]): string {
  if (choices.some((choice) => choice.id === value)) return value;
  const [named, another] = choices.filter((choice) => choice.name.toLowerCase() === value.toLowerCase());
  if (named && !another) return named.id;
  if (choices.length === 0)
    throw link.refusal("invalid-option", `offers no choice of ${what}, so not "${value}".`);
  const offered = choices.map(({ id, name }) =>
    id.toLowerCase() === name.toLowerCase() ? id : `${id} (${name})`,
  );
  throw link.refusal(
    "invalid-option",
    `does not offer the ${what} "${value}". It offers: ${offered.join(", ")}.`,
  );
}

async function sendOption(
  { context, sessionId, settings }: Target,
  configId: string,
  value: string | boolean,
) {
  const { link, protocol } = context;
  const send = (fields: object) => link.call("session/set_config_option", { sessionId, configId, ...fields });
  const result = await send(protocol.configValue(value)).catch((error: unknown) => {
    const rejected = error instanceof RollcallError && error.rpc?.code === rpcCodes.invalidParams;
    if (!rejected || !link.dialect.wrapsConfigValue) throw error;
    return send({ value: { value } }).catch(() => Promise.reject(error));
  });

  const config = readConfigOptions(fieldsOf(result).configOptions);
  if (!config?.length) return settings.recordOption(configId, value);
  settings.replaceConfig(config);
  const kept = config.find((option) => option.id === configId)?.value;
  if (kept !== undefined && kept !== value) {
    throw link.error("agent-error", `accepted ${configId} = ${value}, but reports ${kept}.`);
  }
}

export async function setOption(target: Target, id: string, value: string | boolean): Promise<void> {
  const { context, settings } = target;
  const option = settings.config.find((candidate) => candidate.id === id);
  if (!option) {
    const offered = settings.config.map((candidate) => candidate.id).join(", ") || "none";
    throw context.link.refusal("invalid-option", `has no config option "${id}". It offers: ${offered}.`);
  }
  if (typeof option.value !== "boolean")
    return sendOption(target, id, choose(context, id, String(value), option.choices));
  if (typeof value !== "boolean")
    throw context.link.refusal("invalid-option", `takes true or false for "${id}".`);
  return sendOption(target, id, value);
}

/** The wire call follows from how the session offered the setting. */
export async function select(
  target: Target,
  setting: Setting,
  value: string,
  unlisted = false,
): Promise<void> {
  const { context, sessionId, settings } = target;
  const { choices, current } = settings.picker(setting);
  if (choices.length === 0 && value === current && !unlisted) return;
  const id = unlisted ? value : choose(context, setting, value, choices);
  const option = settings.optionFor(setting);
  const legacy = option ? undefined : context.protocol.legacySelect(setting, id);
  if (!legacy) {
    await sendOption(target, option?.id ?? setting, id);
    return settings.record(setting, id);
  }
  // The answer does not repeat the value, so it is recorded first: an update from the agent then has the last word.
  settings.record(setting, id);
  await context.link.call(legacy[0], { sessionId, ...legacy[1] }).catch((error: unknown) => {
    settings.record(setting, current);
    throw error;
  });
  const kept = settings.picker(setting).current;
  if (kept !== id)
    throw context.link.error("agent-error", `accepted ${setting} = ${id}, but reports ${kept}.`);
}
