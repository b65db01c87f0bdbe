import { expect, it } from "vitest";
import { firstEvent, rig } from "./rig.js";

it("never guesses which of several questions an answer is for", async () => {
  const properties = {
    backup: { type: "string", title: "Make a backup?", enum: ["Yes", "deny"] },
    drop: { type: "string", title: "Drop the tables?", enum: ["Yes", "No"] },
  };
  const requestedSchema = { type: "object", required: ["drop"], properties };
  const params = { sessionId: "{{sessionId}}", mode: "form", message: "Reset", requestedSchema };
  const { open } = rig({
    prompt: [{ request: "elicitation/create", params }, { say: " {{answer.result}}" }],
  });
  const conversation = await open("s", { holdRequests: true });
  const ask = async () => {
    const events = conversation.events({ after: conversation.status.seq });
    const { result } = conversation.prompt("Ask");
    return { result, id: (await firstEvent(events, "request")).request.id };
  };

  const first = await ask();
  await expect(conversation.answer(first.id, "Yes")).rejects.toThrow("there are 2 questions");
  await expect(conversation.answer(first.id, "allow")).rejects.toThrow("nothing to allow");
  await expect(conversation.answer(first.id, { bakcup: "Yes", drop: "Yes" })).rejects.toThrow('"bakcup"');
  await conversation.answer(first.id, { backup: "Yes", drop: "No" });
  expect(JSON.parse((await first.result).text).content).toEqual({ backup: "Yes", drop: "No" });

  const second = await ask();
  await conversation.answer(second.id, "deny");
  expect(JSON.parse((await second.result).text)).toEqual({ action: "decline" });
});
