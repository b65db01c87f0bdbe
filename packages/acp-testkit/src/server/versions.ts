import type { Fields, Frame } from "./types.js";
import { send } from "./wire.js";

type Answer = Pick<Frame, "result" | "error">;

/** How one call's output is put on the wire, which is all that differs between protocol versions. */
export interface Voice {
  /** Runs before anything is sent. */
  begin(): void;
  update(update: Fields): Fields;
  permission(toolCall: Fields): Fields;
  answer(answer: Answer): void;
}

export function updateFrame(sessionId: string, update: Fields): Frame {
  return { method: "session/update", params: { sessionId, update } };
}

export function plainVoice({ id }: Frame): Voice {
  return {
    begin() {},
    update: (update) => update,
    permission: (toolCall) => ({ toolCall }),
    answer: (answer) => id !== undefined && send({ id, ...answer }),
  };
}

/** In v2 a prompt is acknowledged first, and a state update ends its turn. */
export function v2TurnVoice({ id, params }: Frame, sessionId: string): Voice {
  const turn = `${process.pid}-${id}`;
  const report = (update: Fields) => send(updateFrame(sessionId, update));
  let acknowledged = false;

  function begin() {
    if (acknowledged) return;
    acknowledged = true;
    send({ id, result: { messageId: `user-${turn}` } });
    report({ sessionUpdate: "user_message", messageId: `user-${turn}`, content: params?.prompt });
    report({ sessionUpdate: "state_update", state: "running" });
  }

  return {
    begin,
    update(update) {
      const kind = String(update.sessionUpdate);
      if (kind === "tool_call") return { ...update, sessionUpdate: "tool_call_update" };
      return /(message|thought)_chunk$/.test(kind) ? { messageId: `${kind}-${turn}`, ...update } : update;
    },
    permission: (toolCall) => ({ title: toolCall.title ?? "", subject: { type: "tool_call", toolCall } }),
    answer({ result, error }) {
      if (error && !acknowledged) return send({ id, error });
      begin();
      const end = error ? { stopReason: "error", error } : (result as Fields);
      report({ sessionUpdate: "state_update", state: "idle", ...end });
    },
  };
}
