import type { ScriptedAgent, Step } from "@rollcall/acp-testkit";
import { describe, expect } from "vitest";
import { containing, testFaults } from "./cases.js";

const ok = { outcome: "completed" };
const opens = (fields: object) => ({ "session/new": [{ result: { sessionId: "s", ...fields } }] });
const reports = (...configOptions: object[]): Step[] => [{ result: { configOptions } }];
const refuses = (code: number): Step[] => [{ error: { code, message: "Not that way" } }];

function option(id: string, category: string, ...values: string[]) {
  const options = values.map((value) => ({ value, name: value }));
  return { id, category, name: id, type: "select", currentValue: values[0], options };
}

const model = option("model", "model", "small", "large");
const models = { currentModelId: "small", availableModels: [{ modelId: "small" }, { modelId: "large" }] };

/** Each `session/set_…` that was sent, as its method and its params but for the session. */
function selections(agent: ScriptedAgent): unknown[][] {
  return agent
    .received()
    .filter(({ method }) => method?.startsWith("session/set_"))
    .map(({ method, params }) => [method, { ...params, sessionId: undefined }]);
}

describe("choosing a model", () => {
  const flags = ["--model", "large"];
  const byOption = ["session/set_config_option", { configId: "model", value: "large" }];

  testFaults({
    "goes by the legacy method where the session has only the legacy list": {
      flags,
      on: opens({ models }),
      last: ok,
      check: ({ agent }) => expect(selections(agent)).toEqual([["session/set_model", { modelId: "large" }]]),
    },
    "goes by the config option where the session has both": {
      flags,
      on: { ...opens({ models, configOptions: [model] }), "session/set_model": refuses(-32002) },
      last: ok,
      check: ({ agent }) => expect(selections(agent)).toEqual([byOption]),
    },
    "finds it in a group": {
      flags,
      on: opens({
        configOptions: [{ ...model, options: [{ group: "all", name: "All", options: model.options }] }],
      }),
      last: ok,
      check: ({ agent }) => expect(selections(agent)).toEqual([byOption]),
    },
    "fails before the prompt when the legacy method is refused": {
      flags,
      on: { ...opens({ models }), "session/set_model": refuses(-32002) },
      exitCode: 1,
      last: { code: "agent-error", message: containing("session/set_model") },
      check: ({ agent }) => expect(agent.received("session/prompt")).toEqual([]),
    },
    "fails before the prompt when the agent accepts it and keeps its default": {
      flags,
      on: { ...opens({ configOptions: [model] }), "session/set_config_option": reports(model) },
      exitCode: 1,
      last: { code: "agent-error", message: containing("reports small") },
      check: ({ agent }) => expect(agent.received("session/prompt")).toEqual([]),
    },
    "holds the effort to the new model's choices": {
      flags: [...flags, "--effort", "low"],
      on: {
        ...opens({ configOptions: [model, option("effort", "thought_level", "low")] }),
        "session/set_config_option": reports(
          { ...model, currentValue: "large" },
          option("effort", "thought_level", "high"),
        ),
      },
      exitCode: 2,
      last: { code: "invalid-option", message: containing("It offers: high") },
    },
    "wraps the value for an engine whose profile knows that it may need that": {
      flags,
      engine: "grok",
      on: {
        ...opens({ configOptions: [model] }),
        "session/set_config_option": [refuses(-32602), [{ result: {} }]],
      },
      last: ok,
      check: ({ agent }) =>
        expect(agent.received("session/set_config_option").map(({ params }) => params?.value)).toEqual([
          "large",
          { value: "large" },
        ]),
    },
  });
});
