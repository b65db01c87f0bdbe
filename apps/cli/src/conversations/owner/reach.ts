import { spawn } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { RollcallError, type SessionOptions } from "@rollcall/acp-client";
import { type ConversationOptions, createRuntime, type JoinedConversation } from "@rollcall/acp-runtime";
import type { SessionFlags } from "../../launch/flags.js";
import type { LaunchPlan } from "../../launch/launch.js";
import type { describeError } from "../../program/errors.js";
import type { Invocation } from "../../program/types.js";
import { withStoredEndpoint } from "../stored.js";

/** Tells `sessions start` that it is the background process, and that its request comes by IPC. */
export const ownerMarker = "ROLLCALL_BECOME_OWNER";
const attempts = 5;

/** It goes by IPC, so that no credential is in the long-lived process's command line. */
export interface OwnerRequest {
  invocation: Invocation<SessionFlags>;
  /** Already read, since their file may have been a pipe. */
  mcpServers: SessionOptions["mcpServers"];
}

/** The new owner's one message: that it listens, or why it does not. */
export interface OwnerReply {
  error?: ReturnType<typeof describeError>;
}

/** Joins the conversation's owner, and starts one first if the plan allows that. */
export async function reachOwner(
  name: string,
  plan: LaunchPlan,
  extra: ConversationOptions = {},
): Promise<JoinedConversation> {
  const { setup, engine, engineOptions, sessionOptions, hostName, stored, owner } = plan;
  const { cwd, signal, tap: _tap, onNoise: _onNoise, ...launch } = withStoredEndpoint(engineOptions, stored);
  const runtime = createRuntime({ stateDir: setup.stateDir, engines: [engine] });
  const options = {
    ...sessionOptions,
    ...extra,
    engine: owner?.ownersEngine ? undefined : engine.id,
    cwd,
    host: hostName,
    launch,
  };

  for (let attempt = 1; ; attempt++) {
    const joined = await runtime.join(name, options);
    if (joined) return joined;
    if (!owner?.start || attempt > attempts) {
      throw new RollcallError("owner-lost", `The owner of ${name} has just ended`, {
        hint: "Nothing was sent. Try again.",
      });
    }
    signal?.throwIfAborted();
    try {
      await startOwner({ invocation: owner.start, mcpServers: sessionOptions.mcpServers });
    } catch (error) {
      // Another command may be starting an owner at the same moment, which the next round joins.
      if ((error as RollcallError).code !== "conversation-busy" || attempt === attempts) throw error;
      await delay(50 * attempt);
    }
  }
}

function startOwner(request: OwnerRequest): Promise<void> {
  const child = spawn(
    process.execPath,
    [String(process.argv[1]), "sessions", "start", String(request.invocation.flags.session)],
    {
      env: { ...process.env, [ownerMarker]: "1" },
      detached: true,
      windowsHide: true,
      // It must not hold our output open, or a script that reads it would wait for the owner.
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    },
  );
  child.send(request);
  return new Promise<void>((resolve, reject) => {
    child.on("error", reject);
    child.on("disconnect", () =>
      reject(new RollcallError("owner-failed", "The owner process ended as it started")),
    );
    child.on("message", ({ error }: OwnerReply) =>
      error ? reject(new RollcallError(error.code, error.message, error)) : resolve(),
    );
  }).finally(() => {
    child.unref();
    if (child.connected) child.disconnect();
  });
}
