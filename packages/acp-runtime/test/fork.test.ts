import type { AgentScript } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { header, lines, rig, turnRecords } from "./rig.js";

const held = { type: "session", engine: "scripted", via: "new", id: "session-1" };
const stored = lines(
  header,
  { type: "settings", model: "large", instructions: "Be brief." },
  held,
  ...turnRecords("One", "Answer"),
);

describe("a fork", () => {
  it("is native where it can be, and holds the parent's history as of then", async () => {
    const { open, runtime, newRuntime } = rig({
      capabilities: "all",
      prompt: [{ say: "{{session.history}}" }],
    });
    const parent = await open("parent");
    await parent.prompt("Before").result;
    expect(await runtime.fork("parent", "child")).toMatchObject({
      name: "child",
      forkedFrom: "parent",
      turnCount: 1,
    });
    await parent.prompt("Afterwards").result;

    const child = await newRuntime().open("child");
    const { text } = await child.prompt("In the fork").result;
    expect(child.continuation?.via).toBe("resume");
    expect(text).toContain("Before");
    expect(text).not.toContain("Afterwards");
    expect((await runtime.read("parent")).turnCount).toBe(2);
  });

  it.each<[string, AgentScript, string]>([
    ["does not offer it", { capabilities: ["resume"] }, "unsupported"],
    ["could not reopen it", { capabilities: ["fork"] }, "unsupported"],
    ["fails at it", { capabilities: "all" }, "agent-error"],
  ])("creates nothing when the agent %s", async (_, script, code) => {
    const { runtime, writeLog, files, agent } = rig(script);
    writeLog(stored);
    await expect(runtime.fork("s", "t")).rejects.toMatchObject({ code });
    expect([files(), agent.running()]).toEqual([["s.jsonl"], []]);
  });

  it("is refused with no agent started where that can be known", async () => {
    const { runtime, newRuntime, engine, writeLog, files, agent } = rig({ capabilities: "all" });
    writeLog(stored);
    writeLog(lines(header, ...turnRecords("One", "Answer")), "sessionless");
    const undeclared = newRuntime({ engines: [{ ...engine, capabilities: {} }] });
    await expect(undeclared.fork("s", "t")).rejects.toMatchObject({
      code: "unsupported",
      hint: expect.stringContaining("replay"),
    });
    await expect(runtime.fork("sessionless", "t")).rejects.toMatchObject({ code: "unsupported" });
    await expect(runtime.fork("s", "t", { cwd: "/" })).rejects.toMatchObject({
      code: "invalid-option",
    });
    await expect(runtime.fork("s", "t", { replay: true, engine: "other" })).rejects.toMatchObject({
      code: "unknown-engine",
    });
    await expect(runtime.fork("s", "sessionless")).rejects.toMatchObject({ code: "conversation-exists" });
    await expect(runtime.fork("s", "s")).rejects.toMatchObject({ code: "conversation-exists" });
    await expect(runtime.fork("absent", "t")).rejects.toMatchObject({ code: "conversation-not-found" });
    expect([files(), agent.launches()]).toEqual([["s.jsonl", "sessionless.jsonl"], []]);
  });

  it("by replay goes to another engine, without the parent's model, if that engine starts", async () => {
    const { newRuntime, engine, writeLog, files, prompts } = rig({ capabilities: "all" });
    const runtime = newRuntime({
      engines: [
        { ...engine, id: "other" },
        { ...engine, id: "absent", command: "no-such-agent-anywhere" },
      ],
    });
    writeLog(stored);
    await expect(runtime.fork("s", "t", { replay: true, engine: "absent" })).rejects.toMatchObject({
      code: "not-installed",
    });
    expect(files()).toEqual(["s.jsonl"]);

    await runtime.fork("s", "t", { replay: true, engine: "other" });
    await (await runtime.open("t")).prompt("Two").result;
    expect(prompts()).toEqual([expect.stringMatching(/^Be brief.*"One".*"Answer".*Two$/s)]);
    expect((await runtime.read("t")).turns.map((turn) => turn.engine)).toEqual(["scripted", "other"]);
  });
});
