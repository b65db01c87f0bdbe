import { createHash } from "node:crypto";
import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { createRuntime } from "@rollcall/acp-runtime";
import type { SessionFlags } from "../launch/flags.js";
import { chooseTarget } from "../launch/target.js";
import { usageError } from "../program/errors.js";
import type { Invocation } from "../program/types.js";
import { findStored } from "./stored.js";

/** The conversation that `--continue` or `--resume` stands for. `resume` is kept only where it begins a new one. */
export async function chooseConversation(
  setup: Setup,
  name: string | undefined,
  { flags, argv }: Invocation<SessionFlags>,
): Promise<Pick<SessionFlags, "session" | "continue" | "resume">> {
  const { session, resume, cwd, host } = flags;
  const engineId = () => chooseTarget(setup, { name, argv, host }).id;
  if (flags.continue) {
    if (session !== undefined || resume !== undefined)
      throw usageError("--continue finds the conversation itself", "Leave out --session and --resume.");
    const engine = name !== undefined || argv.length > 0 ? engineId() : undefined;
    const latest = await createRuntime({ stateDir: setup.stateDir }).latest({ cwd, host, engine });
    if (latest) return { session: latest.name, continue: undefined };
    const hint = "A conversation is stored by --session NAME, or by /save NAME in a chat.";
    throw new RollcallError(
      "conversation-not-found",
      `This folder has no conversation${engine ? ` with ${engine}` : ""} to continue`,
      { hint },
    );
  }
  if (!resume?.trim())
    throw usageError("--resume needs a session's id", "rollcall sessions list --native ENGINE shows them.");
  // The same id always gives the same name, so that a second --resume goes on where the first left off.
  const digest = createHash("sha256").update(resume).digest("hex").slice(0, 8);
  const chosen =
    session ??
    `${
      engineId()
        .replace(/[^a-z0-9]/gi, "")
        .slice(0, 40) || "agent"
    }-${digest}`;
  if (!(await findStored(setup, chosen))) return { session: chosen, resume };
  if (session === undefined) return { session: chosen, resume: undefined };
  throw usageError(
    `There is already a conversation named ${session}`,
    "Leave out --resume to go on with it, or give a new name.",
  );
}
