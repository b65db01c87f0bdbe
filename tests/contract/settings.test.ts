// Each setting on each route to an agent: it has its effect, or it is refused by name.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TurnResult } from "@rollcall/acp-client";
import { type AgentOptions, agentSpecSchema, loadSetup } from "@rollcall/acp-host";
import { createRuntime, openSession } from "@rollcall/acp-runtime";
import { runTask, startTask, type TaskEvent, taskSpecSchema } from "@rollcall/acp-task";
import { afterAll, describe, expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { hasSandbox, skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const root = realpathSync(mkdtempSync(join(tmpdir(), "rollcall-contract-")));
const [cwd, config] = [join(root, "work"), join(root, "config.json")];
// Outside the temporary folder, of which the sandbox has a writable one of its own.
const outside = here("../../node_modules/.contract-outside");
mkdirSync(cwd);
const worker = `exec "${process.execPath}" "${here("../../apps/cli/dist/rollcall.js")}" host --config "${config}"`;
const defaults = { approve: { allow: ["reads"], deny: ["execute:shred"] } };
const plugins = [here("fixtures/witness-plugin.mjs")];
writeFileSync(config, JSON.stringify({ defaults, plugins, hosts: { box: ["sh", "-c", worker] } }));
const setup = { ...(await loadSetup({ config })), stateDir: join(root, "state") };
afterAll(() => [root, outside].forEach((path) => rmSync(path, { recursive: true, force: true })));

const agent = { engine: "witness", cwd };
let count = 0;

function newRuntime() {
  const runtime = createRuntime({ setup });
  onTestFinished(() => runtime.close());
  return runtime;
}

async function onFreshSession(options: AgentOptions, prompt: string) {
  const opened = await openSession({ ...agent, ...options, setup });
  return opened.session.prompt(prompt).result.finally(() => opened.close());
}

const routes: Record<string, (options: AgentOptions, prompt: string) => Promise<TurnResult>> = {
  "a fresh session": onFreshSession,
  "a host": (options, prompt) => onFreshSession({ ...options, host: "box" }, prompt),
  "a conversation": async (options, prompt) =>
    (await newRuntime().open(`c${++count}`, { ...agent, ...options })).prompt(prompt).result,
  async "a conversation that is configured later"(options, prompt) {
    const conversation = await newRuntime().open(`c${++count}`, agent);
    await conversation.configure(options);
    return conversation.prompt(prompt).result;
  },
  async "an owner"(options, prompt) {
    const [runtime, name] = [newRuntime(), `c${++count}`];
    const joined = await runtime.reach(name, { ...agent, ...options, warm: true });
    expect(joined).toHaveProperty("ownerPid");
    onTestFinished(async () => {
      await joined.close();
      await runtime.stop(name);
    });
    return joined.prompt(prompt).result;
  },
  "a task": (options, prompt) => runTask({ ...agent, ...options, setup, prompt }),
  async "a task in an open conversation"(options, prompt) {
    const session = await newRuntime().open(`c${++count}`, agent);
    return runTask({ ...agent, ...options, session, prompt });
  },
};

const endpoint = "http://127.0.0.1:9009/v1";
const settings: Record<string, { options: AgentOptions; effect: object }> = {
  policy: {
    options: { approve: "all", deny: ["execute:rm", "read:.env"] },
    effect: { lists: true, removes: false, reads: "guarded" },
  },
  sandbox: { options: { sandbox: hasSandbox }, effect: { writesOutside: !hasSandbox } },
  endpoint: { options: { endpoint }, effect: { endpoint } },
  key: { options: { apiKey: "0123456789" }, effect: { keyLength: 10 } },
  variables: { options: { env: { COLOUR: "red" } }, effect: { colour: "red" } },
  model: { options: { model: "large" }, effect: { model: "large" } },
};
const all = Object.values(settings);
const withNone = { lists: false, removes: false, writesOutside: true, model: "small" };
const seenIn = async (result: Promise<TurnResult>) => JSON.parse((await result).text) as object;

it("has an agent on which each setting shows", async (test) => {
  expect(await seenIn(onFreshSession({}, outside))).toEqual(withNone);
  skipWithoutSandbox(test);
});

describe.for(Object.entries(routes))("on %s", ([route, run]) => {
  it("the policy, the sandbox, the endpoint, the key, variables and the model hold", async () => {
    const seen = await seenIn(run(Object.assign({}, ...all.map(({ options }) => options)), outside));
    expect(seen).toEqual(Object.assign({}, ...all.map(({ effect }) => effect)));
  });

  it("a model of the engine's own and a time limit hold", async () => {
    const failure = run({ model: "large", timeouts: { turnMs: 100 } }, "hang");
    await expect(failure).rejects.toMatchObject({ code: "timeout", partial: { text: "large" } });
  });

  it("a task's limits hold, or are refused by name", async () => {
    const ending = await run({ limits: { steps: 0 } } as AgentOptions, outside).then(
      ({ outcome }) => outcome,
      String,
    );
    expect(ending).toContain(route.startsWith("a task") ? "limit" : "There is no option `limits`");
    expect(ending === "limit").toBe(route.startsWith("a task"));
  });

  it.for([
    [{ sandbx: true }, 'There is no option `sandbx`. Did you mean "sandbox"?'],
    [{ launch: { deny: [] } }, "There is no option `launch.deny`"],
    [{ sandbox: { allowHost: [] } }, '`sandbox.allowHost` is not a known key. Did you mean "allowHosts"?'],
    [{ model: null }, "`model` cannot be null"],
  ] as const)("%j is refused by name", async ([options, message]) => {
    await expect(run(options as never, outside)).rejects.toThrow(message);
  });
});

describe("a task on an open session", () => {
  it("refuses each setting by name", async () => {
    const opened = await openSession({ ...agent, setup, approve: "all" });
    onTestFinished(() => opened.close());
    const asked = [...all.map((each) => ({ ...each.options })), { approve: "none" as const }];
    for (const options of asked.map((each) => ("sandbox" in each ? { sandbox: true } : each))) {
      const refusal = runTask({ ...options, session: opened.session, prompt: outside });
      await expect(refusal).rejects.toThrow(`\`${Object.keys(options)[0]}\``);
    }
  });
});

describe("a conversation", () => {
  it("keeps what it was told to deny, and what the config denies, under any later policy", async () => {
    const conversation = await newRuntime().open("strict", { ...agent, deny: ["execute:rm"] });
    expect(await seenIn(conversation.prompt(outside, { approve: "all" }).result)).toMatchObject({
      lists: true,
      removes: false,
    });
    await conversation.configure({ approve: "all" });
    expect(conversation.approve).toEqual({ allow: ["all"], deny: ["execute:shred", "execute:rm"] });
  });

  it("gives a task its own policy", async () => {
    const session = await newRuntime().open("lax", { ...agent, approve: "all" });
    expect(await seenIn(runTask({ session, approve: "none", prompt: outside }))).toMatchObject({
      lists: false,
    });
    expect(await seenIn(session.prompt(outside).result)).toMatchObject({ lists: true });
  });

  it("is the same for two calls that open it at once, unless they ask for different things", async () => {
    const runtime = newRuntime();
    const [first, second] = await Promise.all([
      runtime.open("shared", agent),
      runtime.open("shared", { ...agent }),
    ]);
    expect(second).toBe(first);
    await expect(runtime.open("shared", { ...agent, sandbox: true })).rejects.toMatchObject({
      code: "conversation-busy",
    });
    void first.close();
    expect(await runtime.open("shared", agent)).not.toBe(first);
  });
});

describe("a task", () => {
  const task = { ...agent, setup, prompt: outside };

  it("is confined by `launch.sandbox` too", async (test) => {
    skipWithoutSandbox(test);
    expect(await seenIn(runTask({ ...task, launch: { sandbox: true } }))).toMatchObject({
      writesOutside: false,
    });
  });

  it.for([
    [{ check: "false" }, 'Did you mean "until"?'],
    [{ untill: "false" }, 'Did you mean "until"?'],
    [{ until: null }, "`until` cannot be null"],
    [{ limits: { step: 1 } }, 'Did you mean "steps"?'],
    [
      { output: JSON.parse(JSON.stringify(z.object({ cause: z.string() }))) },
      "a zod schema that went through JSON",
    ],
  ] as const)("refuses %j", async ([options, message]) => {
    await expect(runTask({ ...task, ...options } as never)).rejects.toThrow(message);
  });

  it("ends as cancelled on an abort before the call, while its agent starts, and in its turn", async () => {
    const before = await runTask({ ...task, signal: AbortSignal.abort() });
    const silent = { command: process.execPath, args: ["--eval", "setInterval(() => {}, 1000)"] };
    const starting = await runTask({ ...task, engine: silent, signal: AbortSignal.timeout(200) });
    const running = await startTask({ ...task, prompt: "hang" });
    for await (const event of running.events)
      if (event.type === "attempt-started") setTimeout(() => running.cancel(), 100);
    expect([before, starting, await running.result]).toMatchObject([
      { outcome: "cancelled", attempts: 0 },
      { outcome: "cancelled", attempts: 0 },
      { outcome: "cancelled", attempts: 1 },
    ]);
  });

  it("tells of its steps, holds requests for an answer, and can hide credentials", async () => {
    const env = { COLOUR: "a-long-and-secret-colour" };
    const running = await startTask({
      ...task,
      env,
      secrets: [env.COLOUR],
      mask: true,
      holdRequests: true,
      until: "exit 0",
    });
    const events: TaskEvent[] = [];
    for await (const event of running.events) {
      events.push(event);
      if (event.type === "request") await running.answer(event.request.id, "allow");
    }
    expect(events.map(({ type }) => type).filter((type) => type.includes("-"))).toEqual([
      "attempt-started",
      "check-started",
      "check-ended",
      "task-ended",
    ]);
    expect(JSON.stringify(events)).not.toContain(env.COLOUR);
    expect(await seenIn(running.result)).toMatchObject({ lists: true, removes: true, colour: env.COLOUR });
  });
});

it("has strict schemas for specs that come as JSON", () => {
  expect(agentSpecSchema.safeParse(Object.assign({}, ...all.map(({ options }) => options))).success).toBe(
    true,
  );
  expect(agentSpecSchema.safeParse({ prompt: "Hi" }).success).toBe(false);
  expect(taskSpecSchema.safeParse({ ...agent, prompt: "Hi", until: "true" }).success).toBe(true);
  expect(taskSpecSchema.safeParse({ ...agent, prompt: "Hi", tools: {} }).success).toBe(false);
});
