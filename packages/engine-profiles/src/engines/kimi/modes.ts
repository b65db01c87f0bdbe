import type { Dialect, PromptSettings } from "@rollcall/acp-client";
import { warnOfOverruledMode } from "../../approval/overruled-mode.js";

/** Entering plan mode fails when it is on already, which the reported mode does not always show. */
export const selectSetting: NonNullable<Dialect["select"]> = async ({ setting, value }, send) => {
  if (setting === "mode" && value === "plan") await send("default");
  await send(value);
};

/** In these modes Kimi does not ask, but the file and terminal bridges still put its actions to the policy. */
export function checkMode(settings: PromptSettings): string[] {
  return warnOfOverruledMode(settings, { auto: "all", yolo: "all" });
}
