import { basename, resolve } from "node:path";
import { type ChildPeer, RollcallError, RpcError } from "@rollcall/acp-transport";
import { entriesOf, type Fields, fieldsOf, textOf } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import { diskAccess } from "../agent/greet.js";
import { shakeHands } from "../agent/handshake.js";
import { Link } from "../agent/link.js";
import { resolveTimeouts } from "../agent/timeouts.js";
import { readFile, writeFile } from "../bridges/files.js";
import { localFiles } from "../bridges/local-files.js";
import { readPermissionRequest } from "../permissions/answer-permission.js";
import { absolutePath, realPath } from "../permissions/paths.js";
import { v1 } from "../protocol/v1.js";
import { SessionFeed } from "../session/feed.js";
import { LiveSession } from "../session/live-session.js";
import { ActiveTurn } from "../turn/active-turn.js";
import { isSlashCommand } from "../turn/prompt-text.js";
import type { AgentInfo, ConnectOptions } from "../types/agent.js";
import type { Capabilities } from "../types/capabilities.js";
import type { DisguisedQuestion } from "../types/dialect.js";
import type { AgentEvent } from "../types/events.js";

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

/** Another client's prompt. The caller shows it what the agent sends meanwhile. */
export interface RelayedTurn {
  /** As the dialect's `promptMeta` got it. */
  readonly id: string;
  /** The agent's response, or one made from its completion signal. A turn that failed in silence rejects. */
  readonly response: Promise<unknown>;
  /** Fires when the turn is cancelled or over. */
  readonly withdrawn: AbortSignal;
  /** Takes the `update` of a `session/update`. */
  read(update: unknown): void;
  /** The question that the params of a permission request really are, if they are one. */
  readQuestion(params: unknown): DisguisedQuestion | undefined;
  /** Takes an event that the dialect made. */
  push(event: AgentEvent): void;
  endSoon(stopReason: string): void;
  /** Lets it end with no output, as when it shares its session with another prompt. */
  allowEmpty(): void;
  /** Notes that `session/cancel` was sent. */
  cancelled(): void;
}

/** Sends another client's prompt. ACP has no outcome for a turn that failed in silence, so that is an error. */
function relayTurn(context: AgentContext, params: Fields): RelayedTurn {
  const { link, protocol, cwd } = context;
  const feed = new SessionFeed({ cwd, dialect: link.dialect, flow: link.flow, readers: protocol.updates });
  const turn = new ActiveTurn(context, feed, { collect: true });
  turn.mayBeEmpty = isSlashCommand(textOf(entriesOf(params.prompt)[0]?.text) ?? "", []);
  feed.turn = turn;

  async function respond(): Promise<unknown> {
    const end = await turn.send(params).catch((error: unknown) => {
      throw relayedError(link, error, "session/prompt");
    });
    if (turn.withdrawn.aborted) return end;
    const result = turn.resultOf(end);
    const failure = turn.hiddenFailure(result);
    if (failure) throw failure;
    if (result.outcome !== "empty") return end;
    throw link.error("empty-turn", "ended its turn with no answer.", { hint: result.hint });
  }

  return {
    id: turn.id,
    response: respond().finally(() => turn.withdraw()),
    withdrawn: turn.withdrawn,
    read: (update) => feed.read(fieldsOf(update)),
    readQuestion(request) {
      const { reading } = readPermissionRequest({ feed, context }, fieldsOf(request));
      return reading && "question" in reading ? reading : undefined;
    },
    push: (event) => turn.push(event),
    endSoon: (stopReason) => turn.endSoon(stopReason),
    allowEmpty: () => void (turn.mayBeEmpty = true),
    cancelled: () => turn.withdraw(),
  };
}

/** The agent's own error with its credentials masked. One that asks for a login also says how to log in. */
function relayedError(link: Link, error: unknown, method: string): unknown {
  const explained = link.explain(error, method);
  if (!(error instanceof RpcError && explained instanceof RollcallError)) return error;
  if (explained.code === "auth-required") return explained;
  return new RpcError(error.rpc.code, link.peer.mask(error.message), { method, data: explained.rpc?.data });
}
