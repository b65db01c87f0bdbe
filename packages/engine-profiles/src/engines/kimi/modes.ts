import type { Dialect, Session } from "@rollcall/acp-client";

/** Kimi reports `default` while a looser mode, from its settings or from before a resume, is in force. */
export async function restoreAsking(session: Session): Promise<void> {
  if (session.mode === "default") await session.setMode("default");
}

/** Entering plan mode fails when it is on already, which the reported mode does not always show. */
export const selectSetting: NonNullable<Dialect["select"]> = async ({ setting, value }, send) => {
  if (setting === "mode" && value === "plan") await send("default");
  await send(value);
};
