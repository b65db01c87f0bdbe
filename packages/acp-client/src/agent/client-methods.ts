import { RpcError } from "@rollcall/acp-transport";
import { type Fields, rpcCodes } from "@rollcall/helpers";
import { readFile, writeFile } from "../bridges/files.js";
import { answerPermission, answerPermissionForm } from "../permissions/answer-permission.js";
import type { Asker } from "../questions/ask-question.js";
import { answerElicitation } from "../questions/elicitation.js";
import type { LiveSession } from "../session/live-session.js";
import type { QuestionHandler } from "../types/questions.js";
import type { AgentContext } from "./context.js";

type Method<Session> = (session: Session, params: Fields, signal: AbortSignal) => unknown;
export type MethodTable = Readonly<Record<string, Method<LiveSession | undefined>>>;

function inSession(method: Method<LiveSession>, otherwise?: object): Method<LiveSession | undefined> {
  return (session, params, signal) => {
    if (session) return method(session, params, signal);
    if (otherwise) return otherwise;
    throw new RpcError(
      rpcCodes.invalidParams,
      `No open session has the id ${JSON.stringify(params.sessionId)}.`,
    );
  };
}

const permissionMethods: MethodTable = {
  "session/request_permission": inSession(answerPermission, { outcome: { outcome: "cancelled" } }),
};

const terminalMethods: MethodTable = {
  "terminal/create": inSession((session, params, signal) => session.terminals.create(params, signal)),
  "terminal/output": inSession((session, params) => session.terminals.output(params)),
  "terminal/wait_for_exit": inSession((session, params) => session.terminals.waitForExit(params)),
  "terminal/kill": inSession((session, params) => session.terminals.kill(params)),
  "terminal/release": inSession((session, params) => session.terminals.release(params)),
};

/** The methods that an agent can call. A bridge that was not announced has none here. */
export function clientMethods(
  { protocol, files, link, steering }: AgentContext,
  bridges: { terminal: boolean },
  onQuestion: QuestionHandler | undefined,
): MethodTable {
  const outsideSessions: Asker = { options: { onQuestion }, withdrawals: [], feed: { emit() {} } };
  const always: MethodTable = {
    ...permissionMethods,
    ...(steering?.by === "poll" && {
      [steering.method]: (session) => steering.answer(session?.feed.turn?.takeSteering() ?? []),
    }),
    "elicitation/create": async (session, params, signal) => {
      if (session && link.dialect.readPermissionForm) {
        const ruling = await answerPermissionForm(session, params, signal);
        if (ruling) return ruling;
      }
      const inNoSession = params.sessionId === undefined && (onQuestion || !session);
      const asker = inNoSession ? outsideSessions : session;
      return asker ? answerElicitation(asker, link.dialect, params, signal) : { action: "decline" };
    },
  };
  if (!protocol.hasBridges) return always;
  const fileMethods: MethodTable | undefined = files && {
    "fs/read_text_file": inSession((session, params) => readFile(session, files, params)),
    "fs/write_text_file": inSession((session, params, signal) => writeFile(session, files, params, signal)),
  };
  return { ...always, ...fileMethods, ...(bridges.terminal ? terminalMethods : {}) };
}
