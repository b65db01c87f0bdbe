import { basename, resolve } from "node:path";
import { launch, RollcallError } from "@rollcall/acp-transport";
import { checkVersion } from "../protocol/versions.js";
import type { Agent, ConnectOptions } from "../types/agent.js";
import { Inbox } from "./inbox.js";
import { Link } from "./link.js";
import { resolveTimeouts } from "./timeouts.js";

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
  if (!Array.isArray(options.args ?? [])) {
    throw new RollcallError("invalid-option", "`args` is a list, with one entry for each argument.");
  }
  const label = options.label ?? basename(options.command);
  if (options.signal?.aborted) {
    throw new RollcallError("aborted", `${label} was stopped before it started.`, { engine: label });
  }
  const protocolVersion = checkVersion(options.protocolVersion ?? 1);
  const timeouts = resolveTimeouts(options.timeouts);
  const cwd = resolve(options.cwd ?? ".");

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
    // Most of the client is behind this import, and loads while the agent starts.
    const { greet } = await import("./greet.js");
    return await greet(link, inbox, { ...options, cwd, protocolVersion });
  } catch (error) {
    await peer.kill();
    throw error;
  }
}
