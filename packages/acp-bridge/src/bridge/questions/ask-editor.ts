import type { QuestionRequest } from "@rollcall/acp-client";
import { rpcCodes } from "@rollcall/helpers";
import { hasRpcCode } from "../../server/rpc-error.js";
import type { Bridge } from "../bridge.js";
import { askByChoices } from "./choices.js";
import { answersInForm, formFor } from "./form.js";

/** Puts a question or a plan to the person at the editor. Gives nothing if they decline, or if a signal fires. */
export async function askEditor(
  bridge: Bridge,
  sessionId: unknown,
  request: QuestionRequest,
  signals: readonly (AbortSignal | undefined)[],
): Promise<Record<string, string[]> | undefined> {
  const signal = AbortSignal.any(signals.filter((each) => each !== undefined));
  if (request.kind === "question" && bridge.editorSupports?.forms) {
    try {
      const form = { sessionId, ...formFor(request) };
      return answersInForm(request, await bridge.editor.request("elicitation/create", form, { signal }));
    } catch (error) {
      if (!hasRpcCode(error, rpcCodes.methodNotFound)) return undefined;
    }
  }
  return askByChoices(bridge, { sessionId, request, signal });
}
