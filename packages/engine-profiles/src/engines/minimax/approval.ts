import type { Dialect } from "@rollcall/acp-client";
import { RollcallError } from "@rollcall/acp-transport";

export const requireAsking: NonNullable<Dialect["applyApproval"]> = async (session, approve, { version }) => {
  const mode = session.config.find(({ id }) => id === "permissionMode")?.value;
  if (mode === undefined || mode === "default") return;
  if (keepsModeInProcess(version)) return session.setConfig("permissionMode", "default");
  if (approve === "all") return;
  const engine = "MiniMax Code";
  throw new RollcallError(
    "unsupported",
    `${engine} is in the permission mode "${mode}", and would not ask.`,
    {
      engine,
      hint: 'Update it to 0.8.0 or later, choose "Ask" in its settings, or approve everything.',
    },
  );
};

/** A version before 0.8.0 may save the mode to the user's own settings. */
function keepsModeInProcess(version = ""): boolean {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major > 0 || minor >= 8;
}
