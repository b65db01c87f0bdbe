import { chmodSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { defineEngine, omp } from "@rollcall/engine-profiles";
import { afterEach, expect, it, vi } from "vitest";
import { diagnose } from "../src/index.js";
import { scratch } from "./support/scratch.js";
import { scriptedEngine } from "./support/start-host.js";

afterEach(() => void vi.unstubAllEnvs());

it("shows a working engine from an empty folder, with no prompt and no credential's value", async () => {
  vi.stubEnv("OTHER_API_KEY", "sk-withheld-value");
  vi.stubEnv("MINE_API_KEY", "sk-its-own-value");
  const { scripted, engine } = scriptedEngine({
    info: { name: "Mine", version: "1.2.3" },
    models: ["small", "large"],
    modes: ["ask"],
    efforts: ["low"],
  });
  const limits = [{ id: "any-model", text: "It takes any model name." }];
  const args = [...engine.args, "sk-its-own-value"];
  const diagnosis = await diagnose(
    defineEngine({ id: "mine", ...engine, args, passEnv: ["MINE_*"], limits }),
  );

  expect(diagnosis).toMatchObject({
    engine: "mine",
    status: "ready",
    path: engine.command,
    version: "1.2.3",
    login: "ok",
    model: "small",
    models: [{ id: "small" }, { id: "large" }],
    modes: [{ id: "ask" }],
    efforts: [{ id: "low" }],
    limits,
  });
  expect(diagnosis.withheld).toContain("OTHER_API_KEY");
  expect(diagnosis.withheld).not.toContain("MINE_API_KEY");
  expect(JSON.stringify(diagnosis)).not.toContain("-value");
  expect(scripted.received("session/prompt")).toEqual([]);
  expect(scripted.running()).toEqual([]);
  expect(scripted.launches().map(({ cwd }) => existsSync(cwd))).toEqual([false]);
});

it("gives the login command when a session is refused", async () => {
  const { engine } = scriptedEngine({
    on: { "session/new": [{ error: { code: -32000, message: "Log in" } }] },
  });
  expect(
    await diagnose(defineEngine({ id: "a", ...engine, dialect: { loginCommand: "a login" } })),
  ).toMatchObject({
    status: "login-needed",
    login: "needed",
    loginCommand: "a login",
    problem: { code: "auth-required" },
  });
});

it("fails an engine that answers but opens no session", async () => {
  const { engine } = scriptedEngine({
    on: { "session/new": [{ error: { code: -32603, message: "Disk full" } }] },
  });
  expect(await diagnose(defineEngine({ id: "a", ...engine }))).toMatchObject({
    status: "failed",
    problem: { message: expect.stringContaining("Disk full") },
  });
});

it("says where it looked for a missing engine, and how to install it", async () => {
  const folder = scratch();
  const install = { command: "get-it", dirs: [folder] };
  expect(await diagnose(defineEngine({ id: "a", command: "no-such-agent", install }))).toMatchObject({
    status: "not-installed",
    searched: expect.arrayContaining([folder]),
    problem: { hint: expect.stringContaining("get-it") },
  });
});

it.skipIf(process.platform === "win32").each([
  ["#!/usr/bin/env node\nprocess.exit(1)", "100.2.0", "node-too-old"],
  [`#!${process.execPath}\nprocess.exit(1)`, "100.2.0", "node-too-old"],
  ["#!/usr/bin/env node\nprocess.exit(1)", "9.0.0", "exited"],
  ["#!/bin/sh\nexit 1", "100.2.0", "exited"],
])("blames Node only where it is the cause: %j needing %s", async (script, minNode, code) => {
  const folder = scratch({
    "node_modules/@a/b/package.json": '{ "version": "4.5.6" }',
    "node_modules/@a/b/cli": script,
  });
  const command = join(folder, "node_modules/@a/b/cli");
  chmodSync(command, 0o755);
  const profile = defineEngine({ id: "a", command, install: { command: "x", npmPackage: "@a/b", minNode } });
  const { problem, version } = await diagnose(profile, { env: { PATH: dirname(process.execPath) } });

  expect({ code: problem?.code, version }).toEqual({ code, version: "4.5.6" });
  const blame = `a needs Node ${minNode} or later, and got Node ${process.versions.node} (${process.execPath})`;
  expect(problem?.message === blame).toBe(code === "node-too-old");
});

it("says that a login is needed where a session opens without one, and the profile can tell", async () => {
  const withModels = async (models: string[]) => {
    const { command, args } = scriptedEngine({ models }).engine;
    return diagnose({ ...omp, command, args });
  };
  expect(await Promise.all([[], ["small"]].map(withModels))).toMatchObject([
    { status: "login-needed", login: "needed", problem: { code: "auth-required" } },
    { status: "ready", login: "ok" },
  ]);
});

it.for([
  ["unauthenticated", "login-needed", "needed"],
  ["not_required", "ready", "ok"],
  ["_other", "ready", "unknown"],
])("takes an agent's own word that it is %s", async ([state, status, login]) => {
  const { engine } = scriptedEngine({
    on: {
      initialize: [{ result: { protocolVersion: 1, agentCapabilities: { auth: { status: {} } } } }],
      "auth/status": [{ result: { state } }],
    },
  });
  expect(await diagnose(defineEngine({ id: "mine", ...engine }))).toMatchObject({ status, login });
});

it("says how to mend an install whose native module was not built", async () => {
  const message = "Could not locate the bindings file. Tried:\n → /a/build/better_sqlite3.node";
  const { engine } = scriptedEngine({ on: { "session/new": [{ error: { code: -32603, message } }] } });
  const profile = defineEngine({ id: "mine", ...engine, install: { command: "npm install -g mine" } });
  expect((await diagnose(profile)).problem).toMatchObject({
    code: "broken-install",
    hint: expect.stringContaining("npm install -g mine"),
  });
});
