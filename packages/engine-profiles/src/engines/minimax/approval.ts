import type { Approve, Session } from "@rollcall/acp-client";
import { RollcallError } from "@rollcall/acp-transport";

/** Some versions save the permission mode to the user's settings, so it is checked and never set. */
export async function requireAsking(session: Session, approve: Approve): Promise<void> {
  const mode = session.config.find(({ id }) => id === "permissionMode")?.value;
  if (mode === undefined || mode === "default" || approve === "all") return;
  throw new RollcallError(
    "unsupported",
    `MiniMax Code is in the permission mode "${mode}", and would not ask`,
    {
      engine: "MiniMax Code",
      hint: 'Choose "Ask" in its settings, or approve everything.',
    },
  );
}
