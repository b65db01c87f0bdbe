import { type Peer, RpcError } from "@rollcall/acp-transport";
import { fieldsOf, methodNotFound, rpcCodes, textAt } from "@rollcall/helpers";
import type { AcpHandlers } from "./serve-acp.js";

export interface PromptTurn {
  readonly sessionId: string;
  readonly cwd: string;
  /** The prompt's text blocks, joined, with each link to a resource in its place as `[name](uri)`. */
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

/** The handlers of an ACP v1 agent that answers prompts. It opens and closes sessions, and advertises no more. */
export function promptAgent({ info, prompt }: PromptAgentOptions): Required<AcpHandlers> {
  const sessions = new Map<string, Session>();

  function sessionOf(params: unknown): Session & { sessionId: string } {
    const sessionId = requiredText(params, "sessionId");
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
    const blocks = fieldsOf(raw).prompt;
    if (!Array.isArray(blocks)) throw wrongShape("prompt: expected array");
    const texts = blocks.map(textOfBlock);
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
          sessions.set(sessionId, { cwd: requiredText(params, "cwd"), turns: new Set() });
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

/** Every agent has to take text and links. Some clients send a resource's text although it is not advertised. */
function textOfBlock(block: unknown): string {
  const uri = textAt(block, "uri");
  if (textAt(block, "type") === "resource_link" && uri) return `[${textAt(block, "name") ?? uri}](${uri})`;
  return textAt(block, "text") ?? textAt(block, "resource", "text") ?? "";
}

function requiredText(params: unknown, name: string): string {
  const text = textAt(params, name);
  if (text === undefined) throw wrongShape(`${name}: expected string`);
  return text;
}

function wrongShape(fault: string): RpcError {
  return new RpcError(rpcCodes.invalidParams, `The request has the wrong shape (${fault})`);
}
