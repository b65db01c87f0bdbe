import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";
import { expect, it, vi } from "vitest";
import { type VerifyProgress, verifyEngines } from "../src/index.js";
import { verifyEngine } from "../src/verify.js";
import { folder } from "./reports.js";

const checks = ["cleanExit", "schema"];
const pointed = { URL: "{url}" };

function engine(id: string, script: AgentScript = {}) {
  const agent = scriptedAgent(script);
  return { agent, profile: defineEngine({ id, ...agent }) };
}

it("answers for an engine that is missing or dies, and still checks the others", async () => {
  const missing = defineEngine({ id: "missing", command: "no-such-agent", install: { command: "get it" } });
  const dying = engine("dying", { start: [{ exit: 7 }] });
  expect(await verifyEngines([missing, dying.profile, engine("well").profile], { checks })).toMatchObject([
    { engine: "missing", unreachable: { code: "not-installed", hint: expect.stringContaining("get it") } },
    { engine: "dying", unreachable: { code: "exited" } },
    { engine: "well", checks: { cleanExit: { status: "verified" } } },
  ]);
});

it("reports each check's start and end, and keeps to its bound on engines", async () => {
  const seen: string[] = [];
  const onProgress = ({ engine, check, done, total, result }: VerifyProgress) =>
    seen.push(`${engine} ${check} ${done}/${total} ${result?.status ?? "started"}`);
  await verifyEngines([engine("a").profile, engine("b").profile], { checks, concurrency: 1, onProgress });
  expect(seen).toEqual(
    ["a", "b"].flatMap((id) => [
      `${id} cleanExit 0/2 started`,
      `${id} cleanExit 1/2 verified`,
      `${id} schema 1/2 started`,
      `${id} schema 2/2 verified`,
    ]),
  );
});

it("starts a new process after one that crashed", async () => {
  const { agent, profile } = engine("fragile", { prompt: [{ exit: 9 }] });
  const report = await verifyEngine(profile, { env: pointed, checks: ["thoughts", "cleanExit"] });
  expect(report.checks).toMatchObject({ thoughts: { status: "broken" }, cleanExit: { status: "verified" } });
  expect(agent.launches()).toHaveLength(2);
});

it("does not blame an agent with no recipe for a model that it never found", async () => {
  const report = await verifyEngine(engine("lost").profile, { env: pointed, checks: ["text", "fork"] });
  expect(report.checks).toMatchObject({ text: { status: "untested" }, fork: { status: "untested" } });
});

it("holds a v2 agent to the v2 schema", async () => {
  const report = await verifyEngine(engine("new", { protocolVersion: 2 }).profile, {
    checks,
    protocolVersion: 2,
  });
  expect(report).toMatchObject({ protocolVersion: 2, checks: { schema: { status: "verified" } } });
});

it("rejects on abort, once every agent has ended", async () => {
  const stuck = ["a", "b", "queued"].map((id) =>
    engine(id, { prompt: [{ hang: true }], ignore: ["cancel"] }),
  );
  const stop = new AbortController();
  const profiles = stuck.map(({ profile }) => profile);
  const verifying = verifyEngines(profiles, { env: pointed, concurrency: 2, signal: stop.signal });
  await vi.waitUntil(() => stuck[1]?.agent.received("session/prompt").length, { timeout: 30_000 });
  stop.abort();
  await expect(verifying).rejects.toMatchObject({ code: "aborted" });
  expect(stuck.flatMap(({ agent }) => agent.running())).toEqual([]);
  expect(stuck[2]?.agent.launches()).toEqual([]);
});

it("keeps each check's frames apart", async () => {
  const transcripts = folder();
  await verifyEngine(engine("kept").profile, { env: pointed, checks: ["thoughts", "schema"], transcripts });
  expect(readFileSync(join(transcripts, "kept", "thoughts.jsonl"), "utf8")).toContain('"session/prompt"');
  expect(readFileSync(join(transcripts, "kept", "schema.jsonl"), "utf8")).not.toContain('"session/prompt"');
});

it("says why it cannot keep transcripts", async () => {
  const transcripts = join(folder(), "file");
  writeFileSync(transcripts, "");
  await expect(verifyEngine(engine("kept").profile, { checks, transcripts })).rejects.toThrow(
    /Cannot keep transcripts/,
  );
});

it("refuses two engines of one name", async () => {
  await expect(verifyEngines([engine("twin").profile, engine("twin").profile])).rejects.toThrow(
    'called "twin"',
  );
});

it.for([{ checks: ["frok"] }, { concurrency: 0 }, { timeoutMs: Number.NaN }, { protocolVersion: 9 }])(
  "refuses %o before it starts anything",
  async (options) => {
    const { agent, profile } = engine("idle");
    await expect(verifyEngines([profile], options)).rejects.toMatchObject({ code: "invalid-option" });
    expect(agent.launches()).toEqual([]);
  },
);

it("does not pass an agent that opens no session, although nothing points it at the model", async () => {
  const { agent, profile } = engine("shut", {
    on: { "session/new": [{ error: { code: -32603, message: "No room" } }] },
  });
  const report = await verifyEngine(profile, { checks: ["fork", "list", "schema"] });
  expect(report.checks).toMatchObject({
    fork: { status: "broken", evidence: expect.stringMatching(/^No session could be opened.*No room/) },
    list: { status: "untested" },
    schema: { status: "verified" },
  });
  expect(agent.received("session/new")).toHaveLength(1);
});
