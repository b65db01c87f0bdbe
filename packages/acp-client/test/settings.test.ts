import { describe, expect, it } from "vitest";
import { failureOf, open, play, start } from "./support/rig.js";
import { update } from "./support/steps.js";

const offering = (fields: object) => ({ "session/new": [{ result: { sessionId: "s", ...fields } }] });
const model = (currentValue: string, options: unknown[]) => ({
  id: "m",
  category: "model",
  type: "select",
  currentValue,
  options,
});
const values = [
  { value: "a", name: "Alpha" },
  { value: "b", name: "Beta" },
];

describe("model, mode and effort", () => {
  it.for([1, 2] as const)("are read and set as config options over v%i", async (protocolVersion) => {
    const script = { protocolVersion, models: ["a", "b"], modes: ["ask", "plan"], efforts: ["low", "high"] };
    const { session, sent } = await open(script, { model: "b", effort: "high" }, { protocolVersion });
    await session.setMode("plan");
    expect(session).toMatchObject({
      model: "b",
      mode: "plan",
      effort: "high",
      models: [{ id: "a" }, { id: "b" }],
    });
    expect(sent("session/set_config_option").map((params) => params?.value)).toEqual(["b", "high", "plan"]);
  });

  it("go by the older calls where the session has only the older lists", async () => {
    const on = offering({
      models: { currentModelId: "a", availableModels: [{ modelId: "a" }, { modelId: "b" }] },
      modes: { currentModeId: "ask", availableModes: [{ id: "ask" }, { id: "plan" }] },
    });
    const { session, sent } = await open({ on }, { model: "b", mode: "plan" });
    expect([...sent("session/set_model"), ...sent("session/set_mode")]).toEqual([
      { sessionId: "s", modelId: "b" },
      { sessionId: "s", modeId: "plan" },
    ]);
    expect([session.model, session.mode]).toEqual(["b", "plan"]);
  });

  it("are found in groups, and by name", async () => {
    const on = offering({ configOptions: [model("a", [{ group: "g", name: "Group", options: values }])] });
    const { session } = await open({ on }, { model: "beta" });
    expect(session.model).toBe("b");
  });

  it("fail with what is offered, and leave no session open", async () => {
    const { agent, sent } = await start({ capabilities: ["close"], models: ["a", "b"] });
    const error = await failureOf(agent.newSession({ model: "c" }));
    expect(error).toMatchObject({
      code: "invalid-option",
      message: expect.stringContaining("It offers: a, b"),
    });
    expect([sent("session/set_config_option").length, sent("session/close").length]).toEqual([0, 1]);
    expect((await failureOf(agent.newSession({ effort: "high" }))).message).toContain("no choice of effort");
  });

  it("fail when the agent accepts a value and keeps its own", async () => {
    const configOptions = [model("a", values)];
    const on = {
      ...offering({ configOptions }),
      "session/set_config_option": [{ result: { configOptions } }],
    };
    const { session } = await open({ on });
    expect((await failureOf(session.setModel("b"))).message).toContain("but reports a");
    expect(session.model).toBe("a");
  });

  it("follow the agent's own changes", async () => {
    const prompt = [update("current_mode_update", { currentModeId: "plan" })];
    const { session, events } = await play({ modes: ["ask", "plan"], prompt });
    expect(events).toMatchObject([{ type: "settings", mode: "plan" }]);
    expect(session.mode).toBe("plan");
  });

  it("are sent wrapped after -32602, where the dialect says so", async () => {
    const refusal = [{ error: { code: -32602, message: "Invalid params" } }];
    const on = { "session/set_config_option": [refusal, [{ result: {} }]] };
    // The wrapper is outside the schema by intent, so these frames are not tapped.
    const options = { dialect: { wrapsConfigValue: true }, tap: undefined };
    const { sent } = await open({ models: ["a", "b"], on }, { model: "b" }, options);
    expect(sent("session/set_config_option").map((params) => params?.value)).toEqual(["b", { value: "b" }]);
  });
});

it("sets a boolean option, and refuses one that does not exist", async () => {
  const on = offering({ configOptions: [{ id: "fast", type: "boolean", currentValue: false }] });
  const { session, sent } = await open({ on }, { config: { fast: true } });
  expect(sent("session/set_config_option")).toMatchObject([
    { configId: "fast", type: "boolean", value: true },
  ]);
  expect(session.config).toMatchObject([{ id: "fast", value: true }]);
  expect((await failureOf(session.setConfig("fast", "yes"))).message).toContain("true or false");
  expect((await failureOf(session.setConfig("slow", true))).message).toContain("It offers: fast");
});
