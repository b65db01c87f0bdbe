import { join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { afterEach, expect, it, vi } from "vitest";
import { type AgentOptions, loadSetup, openHost, planSession } from "../src/index.js";
import { failureOf, scratch } from "./support/scratch.js";

const setupWith = (config: object) =>
  loadSetup({ config: join(scratch({ "config.jsonc": JSON.stringify(config) }), "config.jsonc") });

afterEach(() => void vi.unstubAllEnvs());

it("gets from the config's default engine to an answer, and closing the host ends the agent", async () => {
  const script = scriptedAgent({ prompt: [{ say: "Here" }] });
  const { command, args } = script;
  const setup = await setupWith({ engines: { mine: { command, args } }, defaults: { engine: "mine" } });
  const plan = await planSession(setup, { cwd: scratch() });
  const host = await openHost(setup);
  const session = await (await host.connect(plan.engine, plan.engineOptions)).newSession(plan.sessionOptions);
  expect((await session.prompt("Go").result).text).toBe("Here");

  await host.close();
  expect(script.running()).toEqual([]);
  expect((await failureOf(host.connect("mine"))).code).toBe("closed");
});

it("ends an agent that is still starting when the local host closes", async () => {
  const host = await openHost(await loadSetup({ config: false }));
  const silent = { command: process.execPath, args: ["--eval", "setInterval(() => {}, 1000)"] };
  const failure = failureOf(host.connect(silent));
  await host.close();
  expect((await failure).code).toBe("aborted");
});

it.for<[AgentOptions, unknown]>([
  [{}, { allow: ["reads"], deny: ["execute:rm *"] }],
  [{ approve: "all" }, { allow: ["all"], deny: ["execute:rm *"] }],
  [
    { approve: "none", allow: ["edit:a"] },
    { allow: ["edit:a"], deny: ["execute:rm *"] },
  ],
  [
    { approve: { allow: ["edits"], deny: ["edit:b"] } },
    { allow: ["edits"], deny: ["execute:rm *", "edit:b"] },
  ],
])("keeps what the config denies under %j", async ([request, approve]) => {
  const setup = await setupWith({ defaults: { approve: { allow: ["reads"], deny: ["execute:rm *"] } } });
  expect((await planSession(setup, { engine: "kimi", ...request })).sessionOptions.approve).toEqual(approve);
});

it("gives the model and ROLLCALL_API_KEY to an endpoint, and no key to an engine that takes none", async () => {
  vi.stubEnv("ROLLCALL_API_KEY", "dummy-key");
  const setup = await loadSetup({ config: false });
  const url = "http://127.0.0.1:1";
  const plan = await planSession(setup, { engine: "kimi", endpoint: url, model: "m" });
  expect(plan.engineOptions.endpoint).toEqual({ url, apiKey: "dummy-key", model: "m" });
  expect(plan.sessionOptions.model).toBeUndefined();
  expect((await planSession(setup, { engine: { command: "x" } })).engineOptions.apiKey).toBeUndefined();
});
