import type { QuestionRequest, SessionOptions, ToolCall } from "@rollcall/acp-client";

interface Person {
  handlers: SessionOptions;
  judged: ToolCall[];
  asked: QuestionRequest[];
}

/** Answers alike in a recording and in its replay: allows all but `rm`, chooses blue, and approves a plan. */
export function person(): Person {
  const judged: ToolCall[] = [];
  const asked: QuestionRequest[] = [];
  const handlers: SessionOptions = {
    onPermission({ call }) {
      judged.push(call);
      return call.command?.startsWith("rm") ? "deny" : "allow";
    },
    onQuestion(request) {
      asked.push(request);
      const chosen = request.questions.map(({ id, options }) => [
        id,
        options.find(({ approves }) => approves)?.id ?? "Blue",
      ]);
      return Object.fromEntries(chosen);
    },
  };
  return { handlers, judged, asked };
}
