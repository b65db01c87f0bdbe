import type { Choice } from "@rollcall/acp-client";

/** Turns the command line's `provider/model#variant` into the id on the wire. Anything else stays. */
export function modelId(value: string, offered: readonly Choice[]): string {
  const [, provider, model, variant] = /^([^/]+)\/([^#]+)(?:#(.*))?$/.exec(value) ?? [];
  if (provider === undefined || model === undefined) return value;
  const stem = `m:${encodeURIComponent(provider)}:${encodeURIComponent(model)}`;
  const ids =
    variant === undefined ? [`${stem}:u`, `${stem}:v:`] : [`${stem}:v:${encodeURIComponent(variant)}`];
  return ids.find((id) => offered.some((choice) => choice.id === id)) ?? value;
}
