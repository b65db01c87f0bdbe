import { RollcallError } from "@rollcall/acp-client";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import type { AcpStreams } from "../server/serve-acp.js";
import { reserveStdout } from "../server/stdout.js";
import { flushed, refuseFirstRequest, stopEngine } from "./ending.js";
import { nestOnce } from "./nesting.js";
import { openBridge } from "./open-bridge.js";
import { logIn, loginArguments } from "./terminal-login.js";

/** The editor is the client, so the options that make us one do not apply. */
type ClientOption = "requests" | "notifications" | "onNoise" | "clientInfo" | "protocolVersion" | "files";

export interface BridgeOptions extends Omit<EngineOptions, ClientOption>, AcpStreams {
  /** Gets each line of the engine's stderr, and of its stdout that is no frame, with credentials masked. */
  onLog?: (line: string) => void;
}

export interface BridgeEnd {
  /** Why the engine ended, if it did so before the editor left. */
  failure?: RollcallError;
}

/**
 * Serves an engine to an editor as a clean ACP agent. It settles once the engine's process tree is gone,
 * and rejects if the engine did not get through its handshake.
 */
export async function serveBridge(engine: EngineProfile, options: BridgeOptions = {}): Promise<BridgeEnd> {
  const { input = process.stdin, output: givenOutput, onLog, signal, ...asked } = options;
  const launching = await connectOptions(engine, {
    ...asked,
    env: { ...asked.env, ...nestOnce(engine) },
    signal,
  });
  const login = loginArguments();
  if (login) return logIn(launching, login).then(() => ({}));
  if ("isTTY" in input && input.isTTY) {
    throw new RollcallError(
      "invalid-option",
      "The bridge speaks ACP to an editor, and its input is a terminal",
      {
        hint: "Name this command as an agent in the editor's settings.",
      },
    );
  }

  const streams = { input, output: givenOutput ?? reserveStdout() };
  const opening = openBridge({ options: launching, declared: engine.capabilities, onLog, ...streams });
  const { bridge, failed } = await opening.catch((error: unknown) => refuseFirstRequest(error, streams));
  const { editor } = bridge;

  const leave = () => editor.close();
  if (signal?.aborted) leave();
  signal?.addEventListener("abort", leave);
  const failure = await Promise.race([failed, editor.closed.then(() => undefined)]);
  signal?.removeEventListener("abort", leave);

  editor.close();
  await Promise.all([stopEngine(bridge, signal), flushed(streams.output)]);
  if (failure && !bridge.agent) throw failure;
  return { failure };
}
