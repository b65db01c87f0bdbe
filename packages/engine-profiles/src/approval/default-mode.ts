import type { Session } from "@rollcall/acp-client";

/** For an engine that reports `default` while a mode from its settings or before a resume is in force. */
export async function confirmDefaultMode(session: Session): Promise<void> {
  if (session.mode === "default") await session.setMode("default");
}
