import type { Notice } from "@rollcall/acp-client";

export const logHint =
  "Kimi logs the cause in logs/kimi-code.log, in the session's folder under ~/.kimi-code/sessions.";

export function readNotice(text: string): Notice | undefined {
  const compacts = /^(Compacting conversation context(…$| with instruction: )|Compaction completed\.\n- )/;
  return compacts.test(text) ? { level: "info", text } : undefined;
}
