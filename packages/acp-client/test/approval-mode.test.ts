import { expect, it } from "vitest";
import type { Dialect, Session } from "../src/index.js";
import { failureOf, open, patiently } from "./support/rig.js";

/** An engine that asks nothing under `all`. `meanwhile` runs just after it has been put in that mode. */
function openWith(meanwhile: (session: Session) => void | Promise<void>) {
  const applyApproval: Dialect["applyApproval"] = async (session, approve) => {
    await session.setMode(approve === "all" ? "free" : "ask");
    if (approve === "all") await meanwhile(session);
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

async function stallInModeChange() {
  let goOn: (() => void) | undefined;
  const rig = await openWith(
    () =>
      new Promise((resolve) => {
        goOn = resolve;
      }),
  );
  rig.session.approve = "all";
  const turn = rig.session.prompt("Go");
  await expect.poll(() => goOn, patiently).toBeDefined();
  return { ...rig, turn, goOn };
}

it("ends a turn that is cancelled while the mode is being set, and holds the next until it is", async () => {
  const { session, sent, turn, goOn } = await stallInModeChange();
  turn.cancel();
  expect((await turn.result).outcome).toBe("cancelled");
  session.approve = "none";
  const next = session.prompt("Next");
  goOn?.();
  expect((await next.result).text).toBe("ask");
  expect(sent("session/prompt")).toHaveLength(1);
});

it("closes a session while the mode is being set", async () => {
  const { session, turn } = await stallInModeChange();
  await session.close();
  expect((await turn.result).outcome).toBe("cancelled");
});

it.for([
  ["all", "none", "cancelled"],
  ["all", { allow: ["all"] }, "completed"],
  ["edits", "none", "completed"],
] as const)("a turn under %j whose policy becomes %j is %s", async ([approve, next, outcome]) => {
  const dialect: Dialect = {
    applyApproval: async () => {},
    stopsAskingUnder: (policy) => JSON.stringify(policy).includes('"all"'),
  };
  const { session } = await open({ prompt: [{ say: "Working" }, { sleep: 200 }] }, { approve }, { dialect });
  const notices: string[] = [];
  const turn = session.prompt("Go", {
    onEvent(event) {
      if (event.type === "text") session.approve = next;
      if (event.type === "notice") notices.push(event.text);
    },
  });
  const queued = session.prompt("Next");
  expect([(await turn.result).outcome, (await queued.result).outcome]).toEqual([outcome, "completed"]);
  expect(notices.join().includes("does not ask")).toBe(outcome === "cancelled");
});
