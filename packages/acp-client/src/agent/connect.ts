import { basename, resolve } from "node:path";
import { launch, RollcallError } from "@rollcall/acp-transport";
import packageJson from "../../package.json" with { type: "json" };
import { localFiles } from "../bridges/local-files.js";
import { offeredProtocols } from "../protocol/negotiate.js";
import type { Agent, ConnectOptions, FileAccess } from "../types/agent.js";
import { ConnectedAgent } from "./connected-agent.js";
import { shakeHands } from "./handshake.js";
import { Inbox } from "./inbox.js";
import { Link } from "./link.js";
import { resolveTimeouts } from "./timeouts.js";

/** Under a custom seam the agent's disk may not be ours, and the bridge would be a way out of its sandbox. */
function fileAccess({ files, spawn }: ConnectOptions): FileAccess | undefined {
  if (typeof files === "object") return files;
  return files !== false && !spawn ? localFiles : undefined;
}

function endOnAbort(link: Link, signal: AbortSignal): void {
  const abort = () => {
    link.peer.close(link.error("aborted", "was stopped by its caller."));
    void link.peer.kill();
  };
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  link.onEnd(() => signal.removeEventListener("abort", abort));
}

/** Starts an agent and completes the handshake. On failure nothing is left running. */
export async function connect(options: ConnectOptions): Promise<Agent> {
  if (typeof options.command !== "string" || options.command === "") {
    throw new RollcallError("invalid-option", "`command` must name the agent's executable.");
  }
  const label = options.label ?? basename(options.command);
  if (options.signal?.aborted) {
    throw new RollcallError("aborted", `${label} was stopped before it started.`, { engine: label });
  }
  const offered = offeredProtocols(options.protocolVersion ?? 1);
  const timeouts = resolveTimeouts(options.timeouts);
  const cwd = resolve(options.cwd ?? ".");
  const files = fileAccess(options);

  const inbox = new Inbox(options);
  const peer = await launch({ ...options, label, cwd, ...inbox.handlers });
  const link = new Link(peer, {
    label,
    timeouts,
    dialect: options.dialect ?? {},
    activity: () => inbox.activity,
  });
  if (options.signal) endOnAbort(link, options.signal);

  try {
    const { raw, context } = await shakeHands(link, {
      offered,
      offer: {
        info: options.clientInfo ?? { name: "rollcall", version: packageJson.version },
        files: files !== undefined,
        terminal: options.terminal !== false,
        meta: link.dialect.clientMeta,
      },
      argv: [options.command, ...(options.args ?? [])],
      echoed: () => inbox.echoed,
    });
    const agentContext = { ...context, cwd, files, sharesDisk: !options.spawn };
    inbox.open(agentContext);
    return new ConnectedAgent(agentContext, inbox.sessions, raw);
  } catch (error) {
    await peer.kill();
    throw error;
  }
}
