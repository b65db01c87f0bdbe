import { describe, expect, it } from "vitest";
import { rig } from "./rig.js";

describe("a prompt with a key", () => {
  it("runs once: at the same time, after a restart, and through an owner", async () => {
    const { open, runtime, newRuntime, prompts } = rig();
    const first = await open();
    const turns = [first.prompt("Once", { key: "k" }), first.prompt("Once", { key: "k" })];
    await Promise.all(turns.map(({ result }) => result));
    await first.close();
    const second = await open();
    turns.push(second.prompt("Once", { key: "k" }));
    await new Promise<void>((onListening) => void runtime.serve("s", { onListening }));
    const joined = await newRuntime().join("s");
    if (!joined) throw new Error("There is no owner");
    turns.push(joined.prompt("Once", { key: "k" }));

    expect(new Set(await Promise.all(turns.map((turn) => turn.stored()))).size).toBe(1);
    for (const { result } of turns)
      expect(await result).toMatchObject({ outcome: "completed", text: "Once" });
    await expect(joined.prompt("Other", { key: "k" }).result).rejects.toMatchObject({ code: "key-reused" });
    await expect(second.prompt("Other", { key: "" }).result).rejects.toMatchObject({
      code: "invalid-option",
    });
    expect(prompts()).toEqual(["Once"]);
    await joined.close();
  });
});

describe("a prompt that replaces a turn", () => {
  it("makes every later agent forget that turn, even if it is cancelled itself", async () => {
    const { open, runtime, prompts, agent } = rig({ capabilities: "all", prompt: [{ say: "Yes" }] });
    const conversation = await open();
    const kept = await conversation.prompt("Kept").stored();
    const discarded = conversation.prompt("Discarded");
    const refusal = { code: "turn-not-replaceable" };
    const replacing = async (id: string) => conversation.prompt("Instead", { replaces: id }).result;
    const early = replacing(await discarded.stored());
    await expect(early).rejects.toMatchObject(refusal);
    await discarded.result;
    await expect(replacing(kept)).rejects.toMatchObject(refusal);

    conversation.prompt("Cancelled", { replaces: await discarded.stored() }).cancel();
    await conversation.prompt("Next").result;
    expect(
      prompts()
        .at(-1)
        ?.match(/Kept|Discarded|Next/g),
    ).toEqual(["Kept", "Next"]);
    expect(agent.received("session/resume")).toEqual([]);
    expect(await runtime.read("s")).toMatchObject({
      turnCount: 2,
      turns: [{ prompt: "Kept" }, { prompt: "Next" }],
    });
  });

  it("starts afresh in place of the only turn", async () => {
    const { open, prompts } = rig({ capabilities: "all" });
    const conversation = await open();
    const first = conversation.prompt("First");
    await first.result;
    expect((await conversation.prompt("Second", { replaces: await first.stored() }).result).text).toBe(
      "Second",
    );
    expect(prompts()).toEqual(["First", "Second"]);
    expect(conversation.continuation?.via).toBe("new");
  });
});
