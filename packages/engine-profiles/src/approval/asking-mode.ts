import type { Session } from "@rollcall/acp-client";

/** Puts a session in the mode in which its engine asks. One that is planning stays so: it asks there too. */
export async function enterAskingMode(
  session: Session,
  { asking = "default", planning = "plan" }: { asking?: string; planning?: string } = {},
): Promise<void> {
  if (session.mode !== asking && session.mode !== planning) await session.setMode(asking);
}
