import type { Dialect, Session } from "@rollcall/acp-client";
import { enterAskingMode } from "../../approval/asking-mode.js";

const modes = "https://agentclientprotocol.com/protocol/session-modes";

export async function applyCopilotApproval(session: Session): Promise<void> {
  await enterAskingMode(session, { asking: `${modes}#agent`, planning: `${modes}#plan` });
  const allowAll = session.config.find(({ id }) => id === "allow_all");
  if (allowAll?.value === "on") await session.setConfig(allowAll.id, "off");
}

/** With an endpoint it lists no models, and still takes one. */
export const selectInCopilot: Dialect["select"] = ({ setting, value, session }, send) =>
  send(value, { unlisted: setting === "model" && session.models.length === 0 });
