import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { type Spawn, type SpawnRequest, spawnLocal } from "@rollcall/acp-transport";
import { defineEngine } from "@rollcall/engine-profiles";
import { expect, it } from "vitest";
import { login, logout } from "../src/index.js";
import { failureOf } from "./support/scratch.js";

/** A scripted agent with these login methods. A login at the terminal is noted, and exits with `exitCode`. */
function rig(
  authMethods: object[],
  { loginCommand = undefined as string | undefined, exitCode = 0, agentCapabilities = {} } = {},
) {
  const answer = [{ result: {} }];
  const on: AgentScript["on"] = {
    initialize: [{ result: { protocolVersion: 1, authMethods, agentCapabilities } }],
    authenticate: answer,
    logout: answer,
  };
  const agent = scriptedAgent({ on });
  const logins: SpawnRequest[] = [];
  const spawn: Spawn = (request) => {
    if (!request.interactive) return spawnLocal(request);
    logins.push(request);
    return spawnLocal({ ...request, command: process.execPath, args: ["-e", `process.exit(${exitCode})`] });
  };
  return { agent, logins, spawn, engine: defineEngine({ id: "mine", ...agent, dialect: { loginCommand } }) };
}

const browser = { id: "browser", name: "Browser" };
const terminal = { id: "cli", name: "CLI", type: "terminal", args: ["--login"], env: { MODE: "device" } };

it("prefers the agent's terminal method, with its arguments and variables, and never sends its id", async () => {
  const { agent, engine, logins, spawn } = rig([browser, terminal], {
    loginCommand: "other login",
    exitCode: 1,
  });
  expect(await failureOf(login(engine, { spawn }))).toMatchObject({ code: "auth-required" });
  expect(logins).toMatchObject([
    { command: agent.command, args: [...agent.args, "--login"], env: { MODE: "device" } },
  ]);
  expect(agent.received("authenticate")).toEqual([]);
});

it("runs the profile's login command, unless a method is named", async () => {
  const { agent, engine, logins, spawn } = rig([browser], { loginCommand: "other auth login" });
  await login(engine, { spawn });
  await login(engine, { spawn, method: "browser" });
  expect(logins).toMatchObject([{ command: "other", args: ["auth", "login"] }]);
  expect(agent.received("authenticate")).toMatchObject([{ params: { methodId: "browser" } }]);
});

it("authenticates with an only method, and does not guess among several", async () => {
  const { agent, engine } = rig([browser]);
  await login(engine);
  expect(agent.received("authenticate")).toHaveLength(1);
  expect((await failureOf(login(rig([browser, { id: "key", name: "Key" }]).engine))).hint).toContain(
    "browser, key",
  );
});

it("logs out where the agent offers that", async () => {
  const { agent, engine } = rig([], { agentCapabilities: { auth: { logout: {} } } });
  await logout(engine);
  expect(agent.received("logout")).toHaveLength(1);
  expect(await failureOf(logout(rig([]).engine))).toMatchObject({ code: "unsupported" });
});
