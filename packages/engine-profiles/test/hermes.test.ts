import type { Tap } from "@rollcall/acp-client";
import { describe, expect, it, vi } from "vitest";
import { type EngineProfile, hermes } from "../src/index.js";
import { scriptedEngine } from "./support/scripted-engine.js";

/** Connects to an agent whose answer to `initialize` comes 66 seconds late by the client's clock. */
async function startSlowly(profile: EngineProfile): Promise<void> {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "setTimeout", "clearTimeout"] });
  const tap: Tap = ({ dir, frame }) => {
    const asks = dir === "out" && JSON.stringify(frame).includes('"initialize"');
    if (asks) queueMicrotask(() => vi.advanceTimersByTime(66_000));
  };
  await scriptedEngine(profile, {}, { tap }).finally(() => vi.useRealTimers());
}

describe("Hermes", () => {
  it("is given the time to start that the default would not give", async () => {
    await expect(startSlowly(hermes)).resolves.toBeUndefined();
    await expect(startSlowly({ ...hermes, timeouts: {} })).rejects.toMatchObject({ code: "timeout" });
  });

  it("is taken out of a mode in which it edits without asking", async () => {
    const { agent } = await scriptedEngine(hermes, { modes: ["dont_ask", "default"] });
    expect((await agent.newSession()).mode).toBe("default");
  });

  it("is chosen a model by the legacy call, colons and all", async () => {
    const ids = ["openrouter:vendor/model", "custom:local:model:7b"];
    const models = {
      currentModelId: ids[0],
      availableModels: ids.map((modelId) => ({ modelId, name: modelId })),
    };
    const { agent, scripted } = await scriptedEngine(hermes, {
      on: { "session/new": [{ result: { sessionId: "s", models } }], "session/set_model": [{ result: {} }] },
    });
    const session = await agent.newSession({ model: ids[1] });
    expect(session.model).toBe(ids[1]);
    await expect(session.setModel("custom:other")).rejects.toThrow(`It offers: ${ids.join(", ")}`);
    expect(scripted.received("session/set_model")).toMatchObject([{ params: { modelId: ids[1] } }]);
  });
});
