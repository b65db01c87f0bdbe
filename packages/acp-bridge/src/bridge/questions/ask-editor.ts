import type { QuestionRequest } from "@rollcall/acp-client";
import { rpcCodes } from "@rollcall/acp-transport/internal";
import { hasRpcCode } from "../../server/rpc-error.js";
import type { Bridge } from "../bridge.js";
import { askByChoices } from "./choices.js";
import { answersInForm, formFor } from "./form.js";

export type Answers = Record<string, string[]>;

interface Asking {
  sessionId: unknown;
  request: QuestionRequest;
  /** Any of them withdraws it. */
  signals: readonly (AbortSignal | undefined)[];
}

/** Puts a question or a plan to the person at the editor. Resolves with nothing when it is declined or withdrawn. */
export async function askEditor(
  bridge: Bridge,
  { sessionId, request, signals }: Asking,
): Promise<Answers | undefined> {
  const signal = AbortSignal.any(signals.filter((each) => each !== undefined));
  if (request.kind === "question" && bridge.shows.forms) {
    try {
      const form = { sessionId, ...formFor(request) };
      return answersInForm(request, await bridge.editor.request("elicitation/create", form, { signal }));
    } catch (error) {
      if (!hasRpcCode(error, rpcCodes.methodNotFound)) return undefined;
    }
  }
  return askByChoices(bridge, { sessionId, request, signal });
}
