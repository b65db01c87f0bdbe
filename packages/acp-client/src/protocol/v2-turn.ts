import { RpcError } from "@rollcall/acp-transport";
import { type Fields, fieldsOf, numberOf, rpcCodes, textAt, textOf } from "@rollcall/helpers";
import type { SessionFeed } from "../session/feed.js";
import type { PromptSender } from "./protocol.js";

function endOf(idle: Fields): Fields {
  if (idle.stopReason !== "error") return idle;
  const { code, message, data } = fieldsOf(idle.error);
  const text = textOf(message) ?? "The turn failed, and the agent gave no cause";
  throw new RpcError(numberOf(code) ?? rpcCodes.internalError, text, { data, method: "session/prompt" });
}

/**
 * In v2 the response only says that the prompt was inserted, and so does the echo of its message, which can come first.
 * Our turn ends when the session next goes from running to idle. Any idle before that ends the agent's own work.
 */
export function awaitIdle(prompt: PromptSender, feed: SessionFeed): Promise<unknown> {
  const ends: Fields[] = [];
  /** For each echoed user message, how many ends came before it. */
  const endsBefore = new Map<unknown, number>();
  let ourEnd: number | undefined;
  let stopFallback = () => {};

  return new Promise<Fields>((resolve, reject) => {
    function resolveIfEnded(): void {
      const end = ourEnd === undefined ? undefined : ends[ourEnd];
      if (end) resolve(end);
    }
    function onState(update: Fields, wasRunning: boolean): void {
      stopFallback();
      if (update.state !== "idle") return;
      if (wasRunning) ends.push(update);
      // This is a repeated snapshot, or the end of a turn for which the agent never reported `running`.
      else if (ourEnd !== undefined && update.stopReason)
        stopFallback = prompt.afterSilence(() => resolve(update));
      resolveIfEnded();
    }
    function onUserMessage({ messageId }: Fields): void {
      watcher.isInserted = true;
      if (!endsBefore.has(messageId)) endsBefore.set(messageId, ends.length);
    }
    function onResponse(result: unknown): void {
      watcher.isInserted = true;
      ourEnd = endsBefore.get(textAt(result, "messageId")) ?? ends.length;
      resolveIfEnded();
    }
    const watcher = { isInserted: false, onState, onUserMessage };
    feed.watchPrompt(watcher);
    prompt.send(onResponse).catch(reject);
  }).then(endOf);
}
