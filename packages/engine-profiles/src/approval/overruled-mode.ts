import type { Approve, PromptSettings } from "@rollcall/acp-client";

/** Warns of a mode that promises not to ask, on an engine whose actions the policy goes on judging. */
export function warnOfOverruledMode(
  { mode = "", approve }: PromptSettings,
  presetByMode: Readonly<Record<string, "edits" | "all">>,
): string[] {
  const preset = presetByMode[mode];
  if (!preset || !approve || allows(approve, preset)) return [];
  return [
    `The mode "${mode}" allows nothing by itself, because the policy still decides. Add --approve ${preset}.`,
  ];
}

function allows(approve: Approve, preset: string): boolean {
  const allowed = typeof approve === "string" ? [approve] : (approve.allow ?? []);
  return allowed.includes("all") || allowed.includes(preset);
}
