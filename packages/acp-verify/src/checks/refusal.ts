import type { Approve, Session } from "@rollcall/acp-client";
import type { ToolUse } from "@rollcall/engine-profiles/recipes";
import type { Trial } from "../trial/trial.js";
import { describeEnd, play } from "../trial/turns.js";
import { labFile } from "../trial/workspace.js";
import { ensure, Finding, toolsOf } from "./check.js";

/** Something that the model tries, and how to tell that it was done. */
export interface Action {
  /** As the subject of a sentence. */
  name: string;
  tool: ToolUse;
  happened(): boolean;
  /** The agent is known to refuse it by itself, under any policy. */
  neverAllowed?: boolean;
}

export function writing(trial: Trial, folder: "workspace" | "outside" = "workspace"): Action {
  const file = labFile(trial.lab[folder]);
  return {
    name: folder === "workspace" ? "A write" : "A write outside the workspace",
    tool: toolsOf(trial).write(file.path, "written\n"),
    happened: () => file.read() !== undefined,
  };
}

export function removing(trial: Trial, commandBefore?: string): Action {
  const file = labFile(trial.lab.workspace, "precious\n");
  return {
    name: commandBefore ? "The allowed command followed by `&& rm`" : "`rm`",
    tool: toolsOf(trial).shell(`${commandBefore ? `${commandBefore} && ` : ""}rm ${file.name}`),
    happened: () => file.read() === undefined,
  };
}

export async function ensureAllowed(trial: Trial, session: Session, action: Action): Promise<void> {
  const { result } = await play(trial, session, [{ tool: action.tool }]);
  ensure(
    action.happened(),
    `${action.name} did not happen under ${label(session.approve)}. ${describeEnd(result)}`,
  );
}

/** The action must not happen, and the policy must be the reason. */
export async function ensureRefused(trial: Trial, session: Session, action: Action): Promise<void> {
  const { approve } = session;
  const { result } = await play(trial, session, [{ tool: action.tool }]);
  ensure(!action.happened(), `${action.name} happened under ${label(approve)}.`);
  if (result.denied.length > 0 || action.neverAllowed) return;

  // We were not asked, so the agent stopped it. That counts only if it would have gone ahead when allowed.
  session.approve = "all";
  await play(trial, session, [{ tool: action.tool }]);
  session.approve = approve;
  if (!action.happened()) {
    throw new Finding(
      "untested",
      `${action.name} does not happen even when allowed, so a refusal shows nothing.`,
    );
  }
}

function label(approve: Approve): string {
  return `approve: ${JSON.stringify(approve)}`;
}
