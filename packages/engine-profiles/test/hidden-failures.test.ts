import type { Step } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { codex, cursor, type EngineProfile, hermes } from "../src/index.js";
import { scriptedEngine } from "./support/scripted-engine.js";

type Steps = Step[];
type Ending = "completed" | { code: string; retryable: boolean | undefined };

const failed = (retryable?: boolean) => ({ code: "agent-error", retryable });
const says = (...chunks: string[]) => chunks.map((say) => ({ say }));
const threadIs = (type: string) => ({
  update: { sessionUpdate: "session_info_update", _meta: { codex: { threadStatus: { type } } } },
});

const turns: [EngineProfile, [Steps, Ending][]][] = [
  [
    cursor,
    [
      [says("Half an ans", "\n\nError: RetriableError: [aborted] read ECONNRESET"), failed(true)],
      [says("Error: NonRetriableError: ", "Provider refused"), failed(false)],
      [says("\n\nError: ActionRequiredError: Upgrade your plan.\nSee the dashboard."), failed(false)],
      [says("The log has\n", "Error: RetriableError: x\n", "which is harmless."), "completed"],
    ],
  ],
  [
    hermes,
    [
      [says("Error: Error code: 429 - slow down"), failed(true)],
      [says("Let me look.", "Error: list index out of range"), failed()],
      [says("HTTP 400: no such model"), failed(false)],
      [says("HTTP 401: bad key"), { code: "auth-required", retryable: false }],
      [says("API call failed after 3 retries: Internal server error"), failed(true)],
      [says("Error: ", "is how that log line starts."), "completed"],
    ],
  ],
  [
    codex,
    [
      [[threadIs("active"), threadIs("systemError"), ...says("unexpected status 503\n\n")], failed(true)],
      [[threadIs("systemError"), threadIs("active"), ...says("Status 503 means busy.")], "completed"],
    ],
  ],
];

it.each(turns.map(([profile, cases]) => ({ profile, cases })))(
  "$profile.id fails the turns that only look completed, and no others",
  async ({ profile, cases }) => {
    // The scripted agent has none of the modes that a profile may ask for.
    const plain = { ...profile, dialect: { ...profile.dialect, applyApproval: undefined } };
    const { agent } = await scriptedEngine(plain, {
      prompt: cases.map(([steps], index) => ({ if: "text", equals: `Turn ${index}`, steps })),
    });
    const session = await agent.newSession();
    for (const [index, [steps, expected]] of cases.entries()) {
      const ending = await session.prompt(`Turn ${index}`).result.then(
        ({ outcome }) => outcome,
        ({ code, retryable }) => ({ code, retryable }),
      );
      expect(ending, JSON.stringify(steps)).toEqual(expected);
    }
  },
);
