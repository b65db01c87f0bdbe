import { describe, expect, it } from "vitest";
import { callStatus, emptyView, reduceView } from "../src/view.js";
import { collect, firstEvent, rig } from "./rig.js";

const call = (toolCallId: string, status: string) => ({
  update: { sessionUpdate: "tool_call", toolCallId, title: toolCallId, status },
});

describe("the view", () => {
  it("tells a call that was denied, or cut short, from one that failed", async () => {
    const steps = [
      { tool: "Denied", kind: "edit", ask: true },
      call("Failed", "failed"),
      call("Open", "in_progress"),
      { say: "So far" },
      { waitFor: "session/cancel" },
    ];
    const { open, writeLog, log } = rig({ prompt: steps });
    const statusesOf = async (conversation: Awaited<ReturnType<typeof open>>) => {
      const { turns } = reduceView(emptyView, await collect(conversation.events({ until: "now" })));
      return turns.flatMap((turn) =>
        turn.entries.flatMap((entry) => (entry.type === "tool" ? callStatus(turn, entry.call) : [])),
      );
    };
    const conversation = await open();
    conversation.prompt("Go");
    await firstEvent(conversation.events(), "text");
    expect(await statusesOf(conversation)).toEqual(["denied", "failed", "in_progress"]);
    writeLog(log(), "died");
    expect(await statusesOf(await open("died"))).toEqual(["denied", "failed", "interrupted"]);
    await conversation.cancel();
    expect(await statusesOf(conversation)).toEqual(["denied", "failed", "cancelled"]);
  });

  it("keeps the notices of an agent's start apart from the history", async () => {
    const { open, runtime } = rig();
    const conversation = await open();
    await conversation.prompt("One").result;
    await conversation.release();
    await conversation.prompt("Two").result;
    const { turns } = reduceView(emptyView, await collect(conversation.events({ until: "now" })));
    expect(turns.map(({ notices }) => notices)).toEqual([
      [],
      [{ level: "warning", text: expect.stringContaining("by replay") }],
    ]);
    expect(JSON.stringify(await runtime.read("s"))).not.toContain("by replay");
  });
});
