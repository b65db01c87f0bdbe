import { readUIMessageStream, simulateReadableStream, type UIMessage } from "ai";
import fc from "fast-check";
import { expect, it } from "vitest";
import { MessageWriter } from "../src/chunks.js";
import type { Part } from "../src/messages.js";

const text = fc.constantFrom("", "a", "ab", "b");
const state = fc.constantFrom(
  { state: "input-available" },
  { state: "approval-requested", approval: { id: "r" } },
  { state: "output-available", output: "done" },
  { state: "output-error", errorText: "failed" },
  { state: "output-denied", approval: { id: "d", approved: false } },
);
const part = fc.oneof(
  fc.record({
    type: fc.constantFrom("text", "reasoning"),
    text,
    state: fc.constantFrom("streaming", "done"),
  }),
  fc.record({ type: fc.constant("data-notice"), data: text }),
  fc
    .tuple(state, text)
    .map(([fields, input]) => ({ type: "dynamic-tool", toolName: "tool", input, ...fields })),
);

/** Each step puts one part at some place, as a turn's events do, or cuts the message there. */
const step = fc.tuple(fc.nat(3), fc.option(part, { freq: 10 }));

it("leaves the SDK's reader with the latest parts, whatever came before", async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
    const writer = new MessageWriter([]);
    let parts: Part[] = [];
    const chunks = steps.flatMap(([place, given]) => {
      const index = Math.min(place, parts.length);
      const ids = given && "toolName" in given && { toolCallId: `call ${index}` };
      const approval = given &&
        "approval" in given && { approval: { ...given.approval, id: `ask ${index}` } };
      parts = given
        ? parts.toSpliced(index, 1, { ...given, ...ids, ...approval } as Part)
        : parts.slice(0, index);
      return writer.update(parts);
    });
    let message: UIMessage | undefined;
    const stream = simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null });
    for await (message of readUIMessageStream({ stream, terminateOnError: true }));
    expect(message?.parts ?? []).toMatchObject(parts);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
