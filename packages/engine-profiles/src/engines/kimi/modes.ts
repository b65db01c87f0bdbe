import type { Dialect } from "@rollcall/acp-client";

/** Entering plan mode fails when it is on already, which the reported mode does not always show. */
export const selectSetting: NonNullable<Dialect["select"]> = async ({ setting, value }, send) => {
  if (setting === "mode" && value === "plan") await send("default");
  await send(value);
};
