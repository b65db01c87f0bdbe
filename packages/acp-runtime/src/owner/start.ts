import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { RollcallError } from "@rollcall/acp-client";
import { fromWire, type WireError } from "@rollcall/acp-host/link/internal";
import type { KnownEngine, Setup } from "@rollcall/acp-host/setup";
import { engines as builtIn } from "@rollcall/engine-profiles";
import { isData } from "@rollcall/helpers";
import { warnOf } from "../agent.js";
import type { ConversationPlan, Engines, Existing } from "../conversation/plan.js";
import type { LogFile } from "../log/file.js";
import type { ConversationOptions, JoinedConversation, RuntimeOptions } from "../types/conversation.js";
import { connectToOwner } from "./connection.js";
import { profilePrint, sendableSettings, variablePrints } from "./contract.js";
import { OwnerClient } from "./owner-client.js";

/** It goes by IPC, so that no credential is in the long-lived process's command line. */
export interface OwnerRequest {
  name: string;
  runtime: Pick<RuntimeOptions, "stateDir" | "maxQueue" | "replayLimit">;
  setup: Setup["source"];
  options: ConversationOptions;
  idleMs: number | undefined;
}

/** Starts a conversation's owner in the background. Resolves once it can be joined. */
export async function startOwner(
  { setup, connect }: Engines,
  { ownerProgram = new URL("owner.js", import.meta.url), stateDir, maxQueue, replayLimit }: RuntimeOptions,
  { name, idleMs }: Pick<OwnerRequest, "name" | "idleMs">,
  { profile, location, settings, resume }: ConversationPlan,
): Promise<void> {
  // A profile with hooks goes by its id, so the owner must be able to find it.
  const canFind = builtIn.includes(profile) || setup.engines.some((known) => known === profile);
  const isOwn = setup.source?.engines?.some(({ id }) => id === profile.id);
  if (connect || !(isData(profile) || (canFind && !isOwn))) {
    const what = connect ? "The runtime's `connect`" : `The profile of ${profile.id}, which has hooks,`;
    const hint = "Put the engine in a plugin, or make this process the owner with `serve`.";
    throw new RollcallError("unsupported", `${what} cannot be sent to an owner process`, { hint });
  }
  const request: OwnerRequest = {
    name,
    idleMs,
    runtime: { stateDir: stateDir && resolve(stateDir), maxQueue, replayLimit },
    setup: setup.source && { ...setup.source, engines: setup.source.engines?.filter(isData) },
    options: {
      ...sendableSettings(settings),
      ...location,
      approve: settings.approve,
      engine: isData(profile) ? profile : profile.id,
      resume,
    },
  };
  const child = spawn(process.execPath, [fileURLToPath(ownerProgram), name], {
    detached: true,
    windowsHide: true,
    serialization: "advanced",
    // It must not hold our output open, or a script that reads it would wait for the owner.
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  child.send(request);
  await new Promise<void>((onListening, reject) => {
    child.on("error", reject);
    child.on("disconnect", () =>
      reject(new RollcallError("owner-failed", "The owner process ended as it started")),
    );
    child.on("message", ({ error }: { error?: WireError }) =>
      error ? reject(fromWire(error)) : onListening(),
    );
  }).finally(() => {
    child.unref();
    if (child.connected) child.disconnect();
  });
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
