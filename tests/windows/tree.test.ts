import { deepEqual, equal, match } from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { ScriptedAgent, Step } from "@rollcall/acp-testkit";
import { scratch } from "./machine.js";
import { agentBehind, rollcall } from "./rollcall.js";

/** Node ends its own children as it exits, but for detached ones: only those show what we do. */
const family: Step[] = [{ spawn: {} }, { spawn: { detached: true } }];

/** A killed process takes a moment to leave. */
async function survivors(agent: ScriptedAgent, expected = 0): Promise<number[]> {
  for (let tries = 0; tries < 50 && agent.running().length > expected; tries++) await sleep(100);
  const left = agent.running();
  for (const pid of left) process.kill(pid);
  return left;
}

for (const command of ["agent", "plain-agent"]) {
  await test(`an agent behind ${command}.cmd that will not go is ended with its whole tree`, async () => {
    const agent = agentBehind(command, {
      ignore: ["eof"],
      prompt: [...family, { say: "Hello" }, { sleep: 1000 }],
    });
    const running = rollcall(["run", "Go", ...agent.argv]);
    await once(running.stdout, "data");
    equal(agent.running().length, 3);
    equal((await running).exitCode, 0);
    deepEqual(await survivors(agent), []);
  });

  // The gap that docs/windows.md states: `taskkill` finds no tree whose root has left.
  await test(`an agent behind ${command}.cmd that leaves by itself leaves only its detached child`, async () => {
    const agent = agentBehind(command, { prompt: [...family, { say: "Hello" }] });
    equal((await rollcall(["run", "Go", ...agent.argv])).exitCode, 0);
    equal((await survivors(agent, 1)).length, 1);
  });
}

await test("a silent agent that ignores the cancel is ended with its whole tree", async () => {
  const agent = agentBehind("plain-agent", { ignore: ["eof"], prompt: [...family, { hang: true }] });
  equal((await rollcall(["run", "Go", "--idle-timeout", "8", ...agent.argv])).exitCode, 3);
  deepEqual(await survivors(agent), []);
});

await test("a killed command leaves no agent behind a shim, and no lock on its conversation", async () => {
  const place = { cwd: scratch(), home: scratch() };
  const agent = agentBehind("agent", {
    ignore: ["eof"],
    prompt: [{ spawn: {} }, { say: "Hello" }, { hang: true }],
  });
  const running = rollcall(["run", "Go", "--session", "s", ...agent.argv], place);
  await once(running.stdout, "data");
  running.kill("SIGKILL");
  await running;
  deepEqual(await survivors(agent), []);
  const again = await rollcall(["run", "Again", "--session", "s", ...agentBehind("agent").argv], place);
  match(again.stderr, /Continuing s by replay/);
});
