import { describe, expect, it } from "vitest";
import { connectOptions, omp } from "../src/index.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

describe("omp", () => {
  it("is started so that it asks, by a client that can hear its questions", async () => {
    const { agent, scripted } = await scriptedEngine(omp, {
      prompt: [
        {
          permission: { toolCallId: "t1", title: "bash", kind: "execute", rawInput: { command: "rm notes" } },
        },
        { say: "{{answer}}" },
      ],
    });
    expect((await runTurn(await agent.newSession())).text).toBe("deny");
    expect(scripted.launches()[0]?.argv.slice(-3)).toEqual(["acp", "--approval-mode", "always-ask"]);
    // Without this it denies every tool and approves every plan, both in silence.
    expect(scripted.received("initialize")).toMatchObject([
      { params: { clientCapabilities: { elicitation: { form: {} } } } },
    ]);
  });

  it("still asks when the caller gives arguments", async () => {
    const { args } = await connectOptions(omp, { args: ["acp", "--config", "mine.yml"] });
    expect(args).toEqual(["acp", "--config", "mine.yml", "--approval-mode", "always-ask"]);
  });

  it.each(["--approval-mode write", "--approval-mode=write", "--yolo"])(
    "leaves %s as it is",
    async (flags) => {
      const args = ["acp", ...flags.split(" ")];
      expect((await connectOptions(omp, { args })).args).toEqual(args);
    },
  );
});
