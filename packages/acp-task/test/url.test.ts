import { loadSetup } from "@rollcall/acp-host/setup";
import { expect, it } from "vitest";
import { runTask } from "../src/index.js";

it.each([{ until: "true" }, { changes: true }, { tools: {} }])(
  "refuses %j for an agent at another machine's URL",
  async (task) => {
    const setup = await loadSetup({ config: false });
    // With a signal that has fired, no connection is tried even if the refusal is missing.
    const running = runTask({
      setup,
      engine: "wss://agent.invalid",
      prompt: "Go",
      signal: AbortSignal.abort(),
      ...task,
    });
    await expect(running).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("on this machine"),
    });
  },
);
