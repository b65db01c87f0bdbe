// What a call promises about its signal, its handlers and its failure, on each route to an agent.
import { AsyncLocalStorage } from "node:async_hooks";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, type Session, type SessionOptions, TurnError } from "@rollcall/acp-client";
import { connectHost, type Host } from "@rollcall/acp-host";
import { createRuntime } from "@rollcall/acp-runtime";
import { type AgentScript, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { connectOptions, defineEngine } from "@rollcall/engine-profiles";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";

const cost = { amount: 2, currency: "USD" };
const plays: Record<string, Step[]> = {
  ask: [{ permission: { toolCallId: "e", title: "Edit", kind: "edit" } }, { say: "{{answer}}" }],
  wait: [{ say: "Working" }, { waitFor: "session/cancel" }],
  crash: [
    { say: "Half" },
    { update: { sessionUpdate: "usage_update", used: 1, size: 9, cost } },
    { sleep: 50 },
    { exit: 3 },
  ],
};
const working: AgentScript = {
  prompt: Object.entries(plays).map(([equals, steps]) => ({ if: "text", equals, steps })),
};
const neverGreets: AgentScript = { on: { initialize: [{ sleep: 60_000 }] } };

let host: Host;
beforeAll(async () => {
  host = await connectHost({ config: false });
});
afterAll(() => host.close());

type Program = { command: string; args: readonly string[] };
type Promptable = Pick<Session, "prompt">;
type Route = (program: Program, options?: SessionOptions, signal?: AbortSignal) => Promise<Promptable>;

function runtimeFor(program: Program) {
  const stateDir = mkdtempSync(join(tmpdir(), "rollcall-contract-"));
  const runtime = createRuntime({ stateDir, engines: [defineEngine({ id: "scripted", ...program })] });
  onTestFinished(() => runtime.close().finally(() => rmSync(stateDir, { recursive: true })));
  return runtime;
}

/** These start their agent only when they need it. */
const lazyRoutes = {
  "a conversation": (program: Program, options?: SessionOptions) =>
    runtimeFor(program).open("s", { engine: "scripted", ...options }),
  async "an owner"(program: Program, options?: SessionOptions) {
    const runtime = runtimeFor(program);
    await runtime.open("s", { engine: "scripted" });
    await new Promise<void>((onListening, reject) => void runtime.serve("s", { onListening }).catch(reject));
    const joined = await runtime.join("s", options);
    if (!joined) throw new Error("There is no owner");
    return joined;
  },
};

const routes: Record<string, Route> = {
  async "a session"(program, options, signal) {
    const agent = await connect({ ...program, signal });
    onTestFinished(() => agent.kill());
    return agent.newSession(options);
  },
  "a host": async (program, options, signal) => (await host.connect(program, { signal })).newSession(options),
};
for (const [name, open] of Object.entries(lazyRoutes)) {
  routes[name] = async (program, options, signal) => {
    const conversation = await open(program, options);
    await conversation.start({ signal });
    return conversation;
  };
}

function agentOf(script: AgentScript) {
  const agent = scriptedAgent(script);
  const { command, args } = agent;
  const greeted = () => vi.waitFor(() => expect(agent.received("initialize")).toHaveLength(1), 30_000);
  return { program: { command, args }, greeted };
}

const failureOf = (work: Promise<unknown>) => work.catch((error: unknown) => error);

describe.for(Object.entries(routes))("on %s", ([, open]) => {
  it("a start rejects with `aborted`, before the call and in the handshake", async () => {
    const { program, greeted } = agentOf(neverGreets);
    const aborted = { name: "RollcallError", code: "aborted", kind: "aborted", cause: "Mine" };
    expect(await failureOf(open(program, {}, AbortSignal.abort("Mine")))).toMatchObject(aborted);
    const stop = new AbortController();
    const failure = failureOf(open(program, {}, stop.signal));
    await greeted();
    stop.abort("Mine");
    expect(await failure).toMatchObject(aborted);
  });

  it("an agent that exits in the handshake is unreachable", async () => {
    const { program } = agentOf({ on: { initialize: [{ exit: 3 }] } });
    expect(await failureOf(open(program))).toMatchObject({ code: "exited", kind: "unreachable" });
  });

  it("a turn is cancelled by its signal, refuses an unknown option, and keeps its cost when it fails", async () => {
    const session = await open(agentOf(working).program);
    const early = await session.prompt("wait", { signal: AbortSignal.abort() }).result;
    expect(early).toMatchObject({ outcome: "cancelled", text: "" });
    const stop = new AbortController();
    const onEvent = ({ type }: { type: string }) => type === "text" && stop.abort();
    const late = await session.prompt("wait", { signal: stop.signal, onEvent }).result;
    expect(late).toMatchObject({ outcome: "cancelled", text: "Working" });

    expect(await failureOf(session.prompt("ask", { sandbox: true } as object).result)).toMatchObject({
      code: "invalid-option",
      message: expect.stringContaining("`sandbox`"),
    });

    const failure = await failureOf(session.prompt("crash").result);
    expect(failure).toBeInstanceOf(TurnError);
    const expected = { code: "exited", kind: "failed", partial: { text: "Half", cost } };
    expect(JSON.parse(JSON.stringify(failure))).toMatchObject(expected);
  });

  it("each handler runs in the async context of the call that gave it", async () => {
    const context = new AsyncLocalStorage<string>();
    onTestFinished(() => context.disable());
    const seen = new Set<string>();
    const note = (handler: string) => void seen.add(`${handler} in ${context.getStore()}`);
    const onPermission = () => (note("onPermission"), "allow" as const);
    const session = await context.run("open", () => open(agentOf(working).program, { onPermission }));
    for (const name of ["first", "second"])
      await context.run(name, () => session.prompt("ask", { onEvent: () => note("onEvent") }).result);
    expect([...seen].sort()).toEqual(["onEvent in first", "onEvent in second", "onPermission in open"]);
  });
});

describe.for(Object.entries(lazyRoutes))("on %s", ([, open]) => {
  it("a turn is cancelled by its signal while its agent starts", async () => {
    const { program, greeted } = agentOf(neverGreets);
    const stop = new AbortController();
    const { result } = (await open(program)).prompt("wait", { signal: stop.signal });
    await greeted();
    stop.abort();
    expect(await result).toMatchObject({ outcome: "cancelled" });
  });

  it("a prompt's own onPermission runs in that prompt's async context", async () => {
    const context = new AsyncLocalStorage<"allow">();
    onTestFinished(() => context.disable());
    const conversation = await open(agentOf(working).program);
    await conversation.start();
    const onPermission = () => context.getStore() ?? "deny";
    const { text } = await context.run("allow", () => conversation.prompt("ask", { onPermission }).result);
    expect(text).toBe("allow");
  });
});

it.for(["here", "on a host"])(
  "the tap of an agent %s stays in the async context of `connect`",
  async (place) => {
    const context = new AsyncLocalStorage<string>();
    onTestFinished(() => context.disable());
    const seen = new Set<string | undefined>();
    const options = { tap: () => void seen.add(context.getStore()) };
    const { program } = agentOf(working);
    const agent = await context.run("connect", () =>
      place === "here" ? connect({ ...program, ...options }) : host.connect(program, options),
    );
    await context.run(
      "prompt",
      async () => (await agent.newSession()).prompt("ask", { onEvent() {} }).result,
    );
    await agent.close();
    expect([...seen]).toEqual(["connect"]);
  },
);

it("a wait for a stored turn rejects with `aborted`, and the turn goes on", async () => {
  const runtime = runtimeFor(agentOf(working).program);
  const conversation = await runtime.open("s", { engine: "scripted" });
  await conversation.prompt("wait").stored();
  const failure = await failureOf(runtime.turn("s", { signal: AbortSignal.timeout(20) }).result);
  expect([failure, conversation.status.state]).toMatchObject([{ code: "aborted" }, "running"]);
});

it("a guard that is given to the wrong call is refused by name", async () => {
  const { program } = agentOf(working);
  const guard = { deny: ["edit"] } as object;
  const calls = [
    connect({ ...program, ...guard }),
    connectOptions(defineEngine({ id: "scripted", ...program }), guard),
    host.connect(program, guard),
    ...["a session", "a host"].map(async (name) => routes[name]?.(program, guard)),
  ];
  const refusal = { code: "invalid-option", message: expect.stringContaining("deny") };
  expect(await Promise.all(calls.map(failureOf))).toMatchObject(calls.map(() => refusal));
});
