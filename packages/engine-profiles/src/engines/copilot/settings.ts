import type { Dialect, Session, SessionOptions } from "@rollcall/acp-client";
import { RollcallError } from "@rollcall/acp-transport";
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

/** It would open the session without them, and say so only in its log. */
export function refuseStdioServers({ mcpServers = [] }: SessionOptions): undefined {
  const server = mcpServers.find((entry) => "command" in entry);
  if (!server) return undefined;
  throw new RollcallError(
    "unsupported",
    `GitHub Copilot takes no stdio MCP server, such as "${server.name}"`,
    {
      hint: "Serve it over HTTP, or add it to Copilot's own settings with `copilot mcp add`.",
    },
  );
}
