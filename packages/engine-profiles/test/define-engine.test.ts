import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { defineEngine, type EngineDefinition, engines } from "../src/index.js";
import { recipes } from "../src/recipes.js";

describe("defineEngine", () => {
  it("needs only an id and a command", () => {
    expect(defineEngine({ id: "My Agent", command: "agent", label: undefined })).toEqual({
      id: "My Agent",
      label: "My Agent",
      command: "agent",
      capabilities: {},
      source: "documented",
    });
  });

  it("takes a scripted agent as it comes", () => {
    const agent = scriptedAgent();
    expect(defineEngine({ id: "mine", ...agent })).toMatchObject({
      command: agent.command,
      args: agent.args,
    });
  });

  const base = { id: "mine", command: "mine" };
  it.each<[unknown, string]>([
    [undefined, "engine must be an object"],
    [[], "engine must be an object"],
    [{ id: "mine" }, 'the engine "mine": engine.command is missing'],
    [{ ...base, command: "" }, "engine.command must be a string that is not empty"],
    [{ ...base, id: "../mine" }, "engine.id must be"],
    [{ ...base, args: "acp" }, "engine.args must be a list"],
    [{ ...base, args: ["acp", 1] }, "engine.args[1] must be a string"],
    [{ ...base, arguments: [] }, "engine.arguments is not known. The keys are: id, label"],
    [{ ...base, toString: 1 }, "engine.toString is not known"],
    [{ ...base, env: { PORT: 80 } }, "engine.env.PORT must be a string"],
    [{ ...base, capabilities: { fork: "yes" } }, "engine.capabilities.fork must be a boolean"],
    [
      { ...base, capabilities: { unadvertised: [{ capability: "fork" }] } },
      "unadvertised[0].from is missing",
    ],
    [{ ...base, source: "guessed" }, "engine.source must be one of: measured, documented"],
    [{ ...base, launch: {} }, "engine.launch must be a function"],
    [{ ...base, lanch() {} }, "engine.lanch is not known"],
    [
      { ...base, recipe: { api: "messages", models: ["a"], tools: { read: 1 } } },
      "tools.read must be a function",
    ],
    [{ ...base, takes: { apiKey: true } }, "engine.takes needs engine.launch"],
  ])("names what is wrong with %j", (definition, message) => {
    expect(() => defineEngine(definition as EngineDefinition)).toThrow(
      expect.objectContaining({ code: "invalid-engine", message: expect.stringContaining(message) }),
    );
  });
});

describe("the built-in engines", () => {
  it.each(engines)("$id is a whole definition, and says how to install it", (profile) => {
    expect(defineEngine(profile)).toEqual(profile);
    expect(profile.install?.command).toBeTruthy();
  });

  it("have distinct ids", () => {
    expect(new Set(engines.map(({ id }) => id)).size).toBe(engines.length);
  });

  it("have a recipe, for an API that they speak, exactly when they are measured", () => {
    const measured = engines.filter(({ source }) => source === "measured");
    expect(Object.keys(recipes).sort()).toEqual(measured.map(({ id }) => id).sort());
    for (const { id, takes } of measured) expect(takes?.apis, id).toContain(recipes[id]?.api);
  });
});
