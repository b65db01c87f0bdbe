import { expect, it } from "vitest";
import type { Dialect, Session } from "../src/index.js";
import { failureOf, open } from "./support/rig.js";

/** An engine that asks nothing under `all`. `meanwhile` runs just after it has been put in that mode. */
function openWith(meanwhile: (session: Session) => void) {
  const applyApproval: Dialect["applyApproval"] = async (session, approve) => {
    await session.setMode(approve === "all" ? "free" : "ask");
    if (approve === "all") meanwhile(session);
  };
  const script = { modes: ["ask", "free"], prompt: [{ say: "{{session.settings.mode}}" }] };
  return open(script, { approve: "none" }, { dialect: { applyApproval } });
}

it("follows a policy that is tightened while the mode is being set", async () => {
  const { session } = await openWith((session) => {
    session.approve = "none";
  });
  session.approve = "all";
  expect((await session.prompt("Go").result).text).toBe("ask");
});

it("sets the mode again after an attempt that failed half way", async () => {
  const { session } = await openWith(() => {
    throw new Error("The second step failed");
  });
  session.approve = "all";
  await failureOf(session.prompt("Go").result);
  session.approve = "none";
  expect((await session.prompt("Go").result).text).toBe("ask");
});
