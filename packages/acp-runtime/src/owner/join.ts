import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { storedLocation } from "../conversation/location.js";
import { checkPolicy } from "../conversation/settings.js";
import type { LogFile } from "../log/names.js";
import type { ConversationOptions } from "../types/conversation.js";
import type { JoinedConversation } from "../types/live.js";
import { connectToOwner } from "./connection.js";
import { profilePrint, variablePrints } from "./contract.js";
import { OwnerClient } from "./owner-client.js";

/** Connects, and checks that the owner runs what the caller asks for. */
export async function joinOwner(
  file: LogFile,
  { engine, cwd, host, ...settings }: ConversationOptions,
  findProfile: (id: string) => Promise<EngineProfile>,
): Promise<JoinedConversation | undefined> {
  checkPolicy(settings);
  const connection = await connectToOwner(file);
  if (!connection) return undefined;
  try {
    const { hello } = connection;
    const hint = `"rollcall sessions stop ${file.name}" ends that owner, and the next run starts afresh.`;
    await storedLocation(file.name, hello, { engine, cwd, host });
    if (engine !== undefined && profilePrint(await findProfile(engine)) !== hello.print.profile) {
      const message = `The owner of ${file.name} runs ${engine} with another command, arguments or variables`;
      throw new RollcallError("conversation-mismatch", message, { hint });
    }
    const ours = Object.entries(variablePrints(hello.print.passEnv));
    const differing = ours
      .filter(([name, print]) => hello.print.variables[name] !== print)
      .map(([name]) => name);
    if (differing.length > 0 && hello.host === undefined) {
      const text = `The agent keeps the variables that its owner started with, and these differ here: ${differing.join(", ")}. ${hint}`;
      await settings.onEvent?.({ type: "notice", level: "warning", text });
    }
    if (!hello.isIdle) {
      await settings.onEvent?.({
        type: "notice",
        level: "info",
        text: `${file.name} is busy, so a new prompt waits for its turn`,
      });
    }
    return new OwnerClient(file, connection, settings);
  } catch (error) {
    connection.close();
    throw error;
  }
}
