import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { createRuntime } from "@rollcall/acp-runtime";
import { emptyView, reduceView } from "@rollcall/acp-runtime/view";
import { describe, expect, it, vi } from "vitest";
import { chosenEngines, type EngineLab, labFor, realEngines, skipUnlessReal } from "./harness.js";

/** A turn that answers `answer`, and all that the model was sent for it. */
function turnOf(lab: EngineLab, answer: string) {
  const { prompt, requests } = lab.model.script({ text: answer });
  return { prompt, answer, sent: () => requests.map(({ body }) => JSON.stringify(body)).join("\n") };
}

function expectHistory(turn: ReturnType<typeof turnOf>, earlier: readonly ReturnType<typeof turnOf>[]) {
  for (const { prompt, answer } of earlier) {
    expect(turn.sent()).toContain(prompt);
    expect(turn.sent()).toContain(answer);
  }
}

const stateOf = (lab: EngineLab) => join(lab.state, "cli", "state");

describe.concurrent("a conversation", () => {
  it.for(chosenEngines)(
    "on %s keeps its history in a new process, after a kill and after an idle release",
    async (id, context) => {
      skipUnlessReal(id, context);
      const lab = await labFor(id, context);
      const first = turnOf(lab, "The first answer is amber");
      const second = turnOf(lab, "The second answer is basalt");
      expect(await lab.run(first.prompt, ["--session", "s"])).toMatchObject({ exitCode: 0 });
      const again = await lab.run(second.prompt, ["--session", "s"]);
      expect(again).toMatchObject({ exitCode: 0, stdout: second.answer });
      expect(again.stderr).toMatch(/Continuing s by (resume|load)/);
      expectHistory(second, [first]);

      const runtime = createRuntime({ stateDir: stateOf(lab), engines: [lab.profile], idleMs: 200 });
      context.onTestFinished(() => runtime.close());
      const conversation = await runtime.open("s", { launch: { ...lab.options, stateDir: stateOf(lab) } });
      const cold = () => vi.waitFor(() => expect(conversation.warm).toBe(false), { timeout: 30_000 });

      const third = turnOf(lab, "The third answer is cobalt");
      await conversation.prompt(third.prompt).result;
      process.kill(-Number(conversation.pid), "SIGKILL");
      await cold();
      const afterKill = turnOf(lab, "The fourth answer is dune");
      expect((await conversation.prompt(afterKill.prompt).result).text).toBe(afterKill.answer);
      expectHistory(afterKill, [first, second, third]);

      await cold();
      const afterIdle = turnOf(lab, "The fifth answer is ember");
      expect((await conversation.prompt(afterIdle.prompt).result).text).toBe(afterIdle.answer);
      expectHistory(afterIdle, [first, second, third, afterKill]);
      expect(conversation.continuation?.via).toMatch(/resume|load/);

      await runtime.close();
      const log = await readFile(join(stateOf(lab), "conversations", "s.jsonl"), "utf8");
      expect(log).not.toContain(lab.cliEnv.ROLLCALL_API_KEY);
      expect(await lab.processes()).toEqual([]);
    },
  );
});

describe.concurrent("a denied call", () => {
  it.for(chosenEngines)("on %s is shown and replayed as denied", async (id, context) => {
    skipUnlessReal(id, context);
    const lab = await labFor(id, context);
    const { prompt } = lab.model.script({ tool: lab.recipe.tools.shell("touch made.txt") }, { text: "Done" });
    await lab.run(prompt, ["--session", "s"]);
    expect((await lab.cli(["sessions", "show", "s"])).stdout).toMatch(/made\.txt.* · denied/);

    await lab.cli(["sessions", "fork", "s", "copy", "--replay"]);
    await lab.run(turnOf(lab, "Left alone").prompt, ["--session", "copy"]);
    expect(lab.model.requests.some(({ body }) => body.includes("(denied)"))).toBe(true);
  });
});

describe.concurrent("/clear", () => {
  it.for(["claude", "qwen"])(
    "on %s is a quiet success, and lasts into the next process",
    async (id, context) => {
      skipUnlessReal(id, context);
      const lab = await labFor(id, context);
      const [alpha, bravo, later] = [turnOf(lab, "ALPHA"), turnOf(lab, "BRAVO"), turnOf(lab, "Later")];
      const input = `${alpha.prompt}\n/clear\n${bravo.prompt}\n`;
      const chat = await lab.cli(["chat", id, "--session", "s", ...lab.endpointFlags], { input });
      expect(chat).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining("!") });
      expect((await lab.run(later.prompt, ["--session", "s"])).stderr).toContain("by resume");
      expectHistory(later, [bravo]);
      expect(bravo.sent() + later.sent()).not.toContain(alpha.prompt);
    },
  );
});

describe.concurrent("a conversation in the background", () => {
  it.for(chosenEngines)(
    "on %s holds a request for another process to answer, and stays warm",
    async (id, context) => {
      skipUnlessReal(id, context);
      const lab = await labFor(id, context);
      const sessions = (...args: string[]) => lab.cli(["sessions", ...args]);
      context.onTestFinished(async () => {
        await sessions("stop", "s");
      });
      const file = join(lab.workspace, "made.txt");
      const { prompt } = lab.model.script(
        { tool: lab.recipe.tools.shell("touch made.txt") },
        { text: "It is made" },
      );
      expect(await lab.run(prompt, ["--session", "s", "--detach"])).toMatchObject({ exitCode: 0 });

      const runtime = createRuntime({ stateDir: stateOf(lab) });
      for await (const { type } of runtime.events("s", { until: "idle" })) if (type === "request") break;
      const status = JSON.parse(String((await sessions("status", "s", "--json")).stdout));
      expect(status).toMatchObject({
        state: "waiting",
        pending: [{ call: { command: expect.stringContaining("made.txt") } }],
        queue: [],
      });
      expect(existsSync(file)).toBe(false);
      expect(await sessions("answer", "s", status.pending[0].id, "allow")).toMatchObject({ exitCode: 0 });
      expect(await sessions("wait", "s", "--format", "quiet", "--timeout", "90")).toMatchObject({
        exitCode: 0,
        stdout: "It is made",
      });
      expect(existsSync(file)).toBe(true);

      // The endpoint and the model are left out, as people do in a follow-up.
      const next = turnOf(lab, "Still warm");
      const followUp = await lab.cli(["run", next.prompt, "--session", "s"]);
      expect(followUp).toMatchObject({
        exitCode: 0,
        stdout: next.answer,
        stderr: expect.not.stringContaining("Continuing"),
      });
      expect(next.sent()).toContain("It is made");
      expect(await sessions("stop", "s")).toMatchObject({ exitCode: 0 });
      await vi.waitFor(async () => expect(await lab.processes()).toEqual([]), { timeout: 10_000 });
    },
  );
});

it("logs a steer from another process that Grok takes in its turn, and a subagent's work", async (context) => {
  skipUnlessReal("grok", context);
  const lab = await labFor("grok", context);
  const runtime = createRuntime({ stateDir: stateOf(lab) });
  context.onTestFinished(async () => {
    await runtime.stop("s");
  });
  const { shell, subagent = shell } = lab.recipe.tools;
  const errand = lab.model.script({ text: "From the child" });
  const steps = [
    { tool: subagent(errand.prompt) },
    { tool: shell("touch made.txt") },
    { text: "From the parent" },
  ];
  await lab.run(lab.model.script(...steps).prompt, ["--session", "s", "--detach"]);

  let view = emptyView;
  const steered: unknown[] = [];
  for await (const event of runtime.events("s", { until: "idle" })) {
    view = reduceView(view, event);
    if (event.type !== "request") continue;
    if (JSON.stringify(event.request).includes("made.txt")) {
      steered.push((await lab.cli(["sessions", "steer", "s", "Mind the lockfile"])).stdout);
    }
    await lab.cli(["sessions", "answer", "s", event.request.id, "allow"]);
  }
  expect(steered).toEqual(["injected"]);
  expect(view.turns).toMatchObject([{ outcome: "completed", subagents: [{ text: "From the child" }] }]);
  expect(view.turns[0]?.entries).toContainEqual({
    type: "notice",
    level: "steer",
    text: "Mind the lockfile",
  });
  expect(lab.model.requests.some(({ body }) => body.includes("Mind the lockfile"))).toBe(true);
  expect((await runtime.turn("s").result).text).toBe("From the parent");
});

describe.concurrent("a conversation over ACP v2", () => {
  it.for(["claude", "codex"])(
    "on %s keeps its history in a new process, after a kill, and back in v1",
    async (id, context) => {
      skipUnlessReal(id, context);
      const lab = await labFor(id, context);
      const record = join(lab.root, "turn.jsonl");
      const overV2 = ["--session", "s", "--protocol", "2", "--record", record];
      const first = turnOf(lab, "The first answer is amber");
      const second = turnOf(lab, "The second answer is basalt");
      expect(await lab.run(first.prompt, overV2)).toMatchObject({ exitCode: 0 });
      const again = await lab.run(second.prompt, overV2);
      expect(again).toMatchObject({ exitCode: 0, stdout: second.answer });
      expect(again.stderr).toContain("Continuing s by resume");
      expect(await readFile(record, "utf8")).toContain('"state_update"');
      expectHistory(second, [first]);

      const runtime = createRuntime({ stateDir: stateOf(lab), engines: [lab.profile] });
      context.onTestFinished(() => runtime.close());
      const launch = { ...lab.options, stateDir: stateOf(lab), protocolVersion: 2 };
      const conversation = await runtime.open("s", { launch });
      await conversation.start();
      const third = turnOf(lab, "The third answer is cobalt");
      await conversation.prompt(third.prompt).result;
      process.kill(-Number(conversation.pid), "SIGKILL");
      await vi.waitFor(() => expect(conversation.warm).toBe(false), { timeout: 30_000 });
      const afterKill = turnOf(lab, "The fourth answer is dune");
      expect((await conversation.prompt(afterKill.prompt).result).text).toBe(afterKill.answer);
      expectHistory(afterKill, [first, second, third]);
      // A kill just after a turn may beat the agent's own write of it.
      expect(conversation.continuation?.via).toMatch(/^(load|replay)$/);
      await runtime.close();

      const inV1 = turnOf(lab, "The fifth answer is ember");
      expect(await lab.run(inV1.prompt, ["--session", "s"])).toMatchObject({
        exitCode: 0,
        stdout: inV1.answer,
      });
      const turns = [first, second, third, afterKill];
      expectHistory(inV1, turns);
      const stored = (await createRuntime({ stateDir: stateOf(lab) }).read("s")).turns;
      expect(stored).toMatchObject(
        [...turns, inV1].map(({ prompt, answer }) => ({
          prompt,
          entries: [{ text: answer }],
          outcome: "completed",
        })),
      );
    },
  );
});

describe.runIf(["kimi", "grok"].every((id) => realEngines.includes(id))).concurrent("forks", () => {
  it("is native on Kimi, goes from Kimi to Grok by replay, and is refused on Grok", async (context) => {
    const [kimi, grok] = [await labFor("kimi", context), await labFor("grok", context)];
    const shared = { env: { ROLLCALL_HOME: kimi.cliEnv.ROLLCALL_HOME }, cwd: kimi.workspace };
    const before = turnOf(kimi, "Said before the fork");
    const after = turnOf(kimi, "Said by the parent afterwards");
    await kimi.run(before.prompt, ["--session", "parent"]);
    expect(await kimi.cli(["sessions", "fork", "parent", "native"])).toMatchObject({ exitCode: 0 });
    expect(await kimi.run(after.prompt, ["--session", "parent"])).toMatchObject({ exitCode: 0 });

    const inFork = turnOf(kimi, "Said in the fork");
    expect((await kimi.run(inFork.prompt, ["--session", "native"])).stderr).toContain("by resume");
    expectHistory(inFork, [before]);
    expect(inFork.sent()).not.toContain(after.answer);

    const move = ["sessions", "fork", "parent", "moved", "--replay", "--engine", "grok"];
    expect(await grok.cli(move, shared)).toMatchObject({ exitCode: 0 });
    const onGrok = turnOf(grok, "Said by Grok");
    const moved = await grok.run(onGrok.prompt, ["--session", "moved"], shared);
    expect(moved).toMatchObject({ exitCode: 0, stdout: onGrok.answer });
    expect(moved.stderr).toContain("by replay");
    expectHistory(onGrok, [before, after]);

    const refused = await grok.cli(["sessions", "fork", "moved", "never"], shared);
    expect(refused.exitCode).toBe(2);
    expect(refused.stderr).toMatch(/Grok.* fork/);
    const files = await readdir(join(stateOf(kimi), "conversations"));
    expect(files.sort()).toEqual(["moved.jsonl", "native.jsonl", "parent.jsonl"]);
  });
});
