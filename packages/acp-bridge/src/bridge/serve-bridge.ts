import { RollcallError } from "@rollcall/acp-client";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { onAbort, refuseUrl, throwAsStartFailure } from "@rollcall/helpers";
import { type AcpStreams, reserveStdout } from "../server/serve-acp.js";
import { flushed, openBridge, refuseFirstRequest, stopEngine } from "./open-bridge.js";
import { checkWorkspace } from "./sandboxed.js";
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
  refuseUrl(engine, "The bridge");
  const { input = process.stdin, output, onLog, ...engineOptions } = options;
  const { signal, env } = options;
  const launchOptions = await connectOptions(engine, {
    ...engineOptions,
    env: { ...env, ...nextBridgeDepth(engine) },
  });
  const login = loginArguments();
  if (login) return logIn(launchOptions, login).then(() => ({}), throwAsStartFailure);
  if ("isTTY" in input && input.isTTY) {
    const message = "The bridge speaks ACP to an editor, and its input is a terminal";
    const hint = "Name this command as an agent in the editor's settings.";
    throw new RollcallError("invalid-option", message, { hint });
  }

  if (launchOptions.confinement) checkWorkspace(options.cwd);
  const streams = { input, output: output ?? reserveStdout() };
  const opening = openBridge({ options: launchOptions, declared: engine.capabilities, onLog, ...streams });
  const { bridge, failed } = await opening
    .catch((error: unknown) => refuseFirstRequest(error, streams))
    .catch(throwAsStartFailure);
  const { editor } = bridge;

  const stopListening = onAbort(signal, () => editor.close());
  const failure = await Promise.race([failed, editor.closed.then(() => undefined)]);
  stopListening();

  editor.close();
  await Promise.all([stopEngine(bridge, signal), flushed(streams.output)]);
  if (failure && !bridge.agent) throwAsStartFailure(failure);
  return { failure };
}

const depthVariable = "ROLLCALL_BRIDGE_DEPTH";
const maxDepth = 4;

/**
 * The variable that tells an engine's descendants how many bridges are above them. An editor's entry for the
 * bridge, pasted into our config, would otherwise start bridges without end.
 */
function nextBridgeDepth({ id }: EngineProfile): Record<string, string> {
  const depth = Number(process.env[depthVariable]) || 0;
  if (depth < maxDepth) return { [depthVariable]: String(depth + 1) };
  const message = `The engine "${id}" seems to be the bridge itself: ${depth} bridges have started one another`;
  throw new RollcallError("invalid-config", message, {
    hint: 'Under "engines" in the config, give the agent\'s own command, and not rollcall bridge.',
  });
}
