import type { PermissionReading, PermissionWire } from "@rollcall/acp-client";

/** A question sent as a permission request: each `allow_once` is an answer, and the refusal skips it. */
export function questionFromPermission({ call, options }: PermissionWire, text: string): PermissionReading {
  const answers = options.filter(({ kind }) => kind === "allow_once").map(({ id, label }) => ({ id, label }));
  return {
    question: {
      kind: "question",
      toolCallId: call.id,
      questions: [{ id: "answer", text, options: answers }],
    },
    decline: options.find(({ kind }) => kind === "reject_once")?.id,
  };
}
