import { basename, resolve } from "node:path";
import type { ChildPeer } from "@rollcall/acp-transport";
import { fieldsOf, textOf } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import { diskAccess } from "../agent/greet.js";
import { shakeHands } from "../agent/handshake.js";
import { Link } from "../agent/link.js";
import { resolveTimeouts } from "../agent/timeouts.js";
import { readFile, writeFile } from "../bridges/files.js";
import { localFiles } from "../bridges/local-files.js";
import { absolutePath, realPath } from "../permissions/paths.js";
import { v1 } from "../protocol/v1.js";
import { LiveSession } from "../session/live-session.js";
import type { AgentInfo, ConnectOptions } from "../types/agent.js";
import type { Capabilities } from "../types/capabilities.js";
import type { RelayedTurn } from "../types/relayed-turn.js";
import { relayedError, relayTurn } from "./turn.js";

/** An agent whose calls another client writes, read through its dialect as our own client would read it. */
export interface RelayedAgent {
  readonly info: AgentInfo;
  readonly advertised: Capabilities;
  /** The whole answer to `initialize`. */
  readonly raw: unknown;
  /** Sends a request as it is, with no time limit, and once more after a silent login if that is asked for. */
  request(method: string, params: unknown, options?: { signal?: AbortSignal }): Promise<unknown>;
  /** Sends `session/prompt` with these params. */
  prompt(params: unknown): RelayedTurn;
  /** Answers a read or a write of one of the agent's plan files. Any other request gives nothing. */
  servePlanFile(method: string, params: unknown, signal: AbortSignal): Promise<unknown> | undefined;
}

export interface RelayOptions extends ConnectOptions {
  /** The params of `initialize`. The version in them is replaced by 1. */
  initialize: unknown;
  /** Whether the agent has sent `initialize` back, as a program does that is no agent. */
  echoed(this: void): boolean;
}

const loginMethods = new Set([v1.loginMethod, v1.logoutMethod]);
const fileMethods = new Map<string, (...args: Parameters<typeof writeFile>) => Promise<unknown>>([
  ["fs/read_text_file", readFile],
  ["fs/write_text_file", writeFile],
]);

/** Completes the handshake, in ACP v1, with a child that the caller has launched and goes on routing for. */
export async function relayAgent(peer: ChildPeer, options: RelayOptions): Promise<RelayedAgent> {
  const { command, args = [], label = basename(command), dialect = {}, echoed } = options;
  const link = new Link(peer, {
    label,
    dialect,
    timeouts: resolveTimeouts(options.timeouts),
    activity: () => 0,
  });
  const initializeParams = () => ({ ...fieldsOf(options.initialize), protocolVersion: v1.version });
  const { raw, context: agreed } = await shakeHands(link, {
    offered: [{ ...v1, initializeParams }],
    offer: { info: { name: "", version: "" }, files: false, terminal: false },
    argv: [command, ...args],
    echoed,
  });
  const cwd = resolve(options.cwd ?? ".");
  const context: AgentContext = {
    ...agreed,
    cwd,
    files: undefined,
    sharesDisk: diskAccess(options).sharesDisk,
  };

  return {
    info: context.handshake.info,
    advertised: context.handshake.advertised,
    raw,
    request(method, params, { signal } = {}) {
      const send = () => peer.request(method, params, { signal });
      return (loginMethods.has(method) ? send() : context.withLogin(send)).catch((error: unknown) => {
        throw relayedError(link, error, method);
      });
    },
    prompt: (params) => relayTurn(context, fieldsOf(params)),
    servePlanFile(method, params, signal) {
      const serve = fileMethods.get(method);
      const path = textOf(fieldsOf(params).path);
      if (!serve || path === undefined || !context.sharesDisk) return undefined;
      if (!dialect.isPlanFile?.(realPath(absolutePath(path, cwd)))) return undefined;
      return serve(new LiveSession(context, {}, () => {}), localFiles, fieldsOf(params), signal);
    },
  };
}
