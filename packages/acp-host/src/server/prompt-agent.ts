import { type Peer, RpcError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/acp-transport/internal";
import * as z from "zod/mini";
import { checked } from "../boundary.js";
import type { Schema } from "../setup/plugins/types.js";
import { methodNotFound } from "./rpc-error.js";
import type { AcpHandlers } from "./serve-acp.js";

export interface PromptTurn {
  readonly sessionId: string;
  readonly cwd: string;
  /** The prompt's text blocks, joined. */
  readonly text: string;
  /** The params of `session/prompt`. */
  readonly raw: unknown;
  /** Fires when the turn is cancelled, or the client leaves. */
  readonly signal: AbortSignal;
  /** For any other update or request. */
  readonly client: Peer;
  /** Sends a piece of the answer, and resolves when the client is ready for more. */
  say(this: void, text: string): Promise<void>;
}

export interface PromptAgentOptions {
  info: { name: string; version: string };
  /** The turn ends when this does. What it throws fails the turn. */
  prompt(this: void, turn: PromptTurn): void | Promise<void>;
}

interface Session {
  cwd: string;
  turns: Set<AbortController>;
}

const inSession = z.object({ sessionId: z.string() });
const newSession = z.object({ cwd: z.string() });
const promptBlocks = z.object({ prompt: z.array(z.object({ text: z.optional(z.string()) })) });

/** The handlers of an ACP v1 agent that answers prompts. It opens and closes sessions, and advertises no more. */
export function promptAgent({ info, prompt }: PromptAgentOptions): Required<AcpHandlers> {
  const sessions = new Map<string, Session>();

  function sessionOf(params: unknown): Session & { sessionId: string } {
    const { sessionId } = paramsOf(inSession, params);
    const session = sessions.get(sessionId);
    if (session) return { ...session, sessionId };
    throw new RpcError(rpcCodes.invalidParams, `No open session has the id ${JSON.stringify(sessionId)}.`);
  }

  async function runTurn(
    raw: unknown,
    client: Peer,
    withdrawn: AbortSignal,
  ): Promise<{ stopReason: string }> {
    const { sessionId, cwd, turns } = sessionOf(raw);
    const texts = paramsOf(promptBlocks, raw).prompt.flatMap((block) => block.text ?? []);
    const turn = new AbortController();
    const signal = AbortSignal.any([turn.signal, withdrawn]);
    const say = async (text: string) => {
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      client.notify("session/update", { sessionId, update });
      await client.drained();
    };
    turns.add(turn);
    try {
      await prompt({ sessionId, cwd, text: texts.join(""), raw, signal, client, say });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      turns.delete(turn);
    }
    return { stopReason: signal.aborted ? "cancelled" : "end_turn" };
  }

  function cancelTurns(params: unknown): void {
    for (const turn of sessionOf(params).turns) turn.abort();
  }

  return {
    onRequest(method, params, { client, signal }) {
      switch (method) {
        case "initialize":
          return {
            protocolVersion: 1,
            agentInfo: info,
            agentCapabilities: { sessionCapabilities: { close: {} } },
          };
        case "session/new": {
          const sessionId = crypto.randomUUID();
          sessions.set(sessionId, { ...paramsOf(newSession, params), turns: new Set() });
          return { sessionId };
        }
        case "session/prompt":
          return runTurn(params, client, signal);
        case "session/close":
          cancelTurns(params);
          sessions.delete(sessionOf(params).sessionId);
          return {};
        default:
          throw methodNotFound(method);
      }
    },
    onNotification(method, params) {
      if (method === "session/cancel") cancelTurns(params);
    },
  };
}

function paramsOf<Params>(schema: Schema<Params>, params: unknown): Params {
  try {
    return checked(schema, params, "The request");
  } catch (error) {
    throw new RpcError(rpcCodes.invalidParams, (error as Error).message);
  }
}
