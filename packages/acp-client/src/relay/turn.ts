import { RollcallError, RpcError } from "@rollcall/acp-transport";
import { entriesOf, type Fields, fieldsOf, textOf } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import type { Link } from "../agent/link.js";
import { readPermissionRequest } from "../permissions/answer-permission.js";
import { SessionFeed } from "../session/feed.js";
import { ActiveTurn } from "../turn/active-turn.js";
import { isSlashCommand } from "../turn/prompt-text.js";
import type { RelayedTurn } from "../types/relayed-turn.js";

/** Sends another client's prompt. ACP has no outcome for a turn that failed in silence, so that is an error. */
export function relayTurn(context: AgentContext, params: Fields): RelayedTurn {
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
export function relayedError(link: Link, error: unknown, method: string): unknown {
  const explained = link.explain(error, method);
  if (!(error instanceof RpcError && explained instanceof RollcallError)) return error;
  if (explained.code === "auth-required") return explained;
  return new RpcError(error.rpc.code, link.peer.mask(error.message), { method, data: explained.rpc?.data });
}
