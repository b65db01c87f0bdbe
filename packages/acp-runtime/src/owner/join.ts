import { RollcallError } from "@rollcall/acp-client";
import type { KnownEngine } from "@rollcall/acp-host/setup";
import { warnOf } from "../agent.js";
import type { ConversationPlan, Existing } from "../conversation/plan.js";
import type { LogFile } from "../log/file.js";
import type { JoinedConversation } from "../types/conversation.js";
import { connectToOwner } from "./connection.js";
import { profilePrint, variablePrints } from "./contract.js";
import { OwnerClient } from "./owner-client.js";

/** Stands for an engine that only the owner knows, such as a command. */
export function unknownProfile(id: string): KnownEngine {
  return { id, label: id, command: id, capabilities: {}, source: "documented", origin: "owner" };
}

/** Connects, and checks that the owner runs what the caller asks for. */
export async function joinOwner(
  file: LogFile,
  makePlan: (existing: Existing) => Promise<ConversationPlan>,
  { checksProfile }: { checksProfile: boolean },
): Promise<JoinedConversation | undefined> {
  const connection = await connectToOwner(file);
  if (!connection) return undefined;
  try {
    const { hello } = connection;
    const plan = await makePlan(hello);
    const { onEvent } = plan.settings;
    const hint = `"rollcall sessions stop ${file.name}" ends that owner, and the next run starts afresh.`;
    const isKnown = !["owner", "host"].includes((plan.profile as KnownEngine).origin);
    if (checksProfile && isKnown && profilePrint(plan.profile) !== hello.print.profile) {
      const message = `The owner of ${file.name} runs ${hello.engine} with another command, arguments or variables`;
      throw new RollcallError("conversation-mismatch", message, { hint });
    }
    await warnOf(plan.warnings, onEvent);
    const ours = Object.entries(variablePrints(hello.print.passEnv));
    const differing = ours.flatMap(([name, print]) => (hello.print.variables[name] === print ? [] : name));
    if (differing.length > 0 && hello.host === undefined) {
      const text = `The agent keeps the variables that its owner started with, and these differ here: ${differing.join(", ")}.`;
      await warnOf([`${text} ${hint}`], onEvent);
    }
    if (!hello.isIdle)
      await onEvent?.({
        type: "notice",
        level: "info",
        text: `${file.name} is busy, so a new prompt waits for its turn`,
      });
    return new OwnerClient(file, connection, plan);
  } catch (error) {
    connection.close();
    throw error;
  }
}
