import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { startSdkServer, token } from "../../../packages/acp-host/test/support/sdk-server.js";
import { rollcall, scratch } from "./rollcall.js";

it("runs, resumes and probes a URL, and neither prints nor stores its token", async () => {
  const { url } = await startSdkServer();
  const env = { ROLLCALL_HOME: scratch(), ROLLCALL_AGENT_TOKEN: token };
  const flags = ["--session", "s", "--approve", "all", "--format", "quiet"];
  expect(await rollcall(["run", url("ws"), "One", ...flags], { env })).toMatchObject({
    exitCode: 0,
    stdout: "yes with ***\n",
  });
  expect(await rollcall(["run", "Two", ...flags], { env })).toMatchObject({
    exitCode: 0,
    stdout: "yes with ***\n",
  });
  expect(readFileSync(join(env.ROLLCALL_HOME, "state/conversations/s.jsonl"), "utf8")).not.toContain(token);
  expect(JSON.parse((await rollcall(["doctor", url("http"), "--json"], { env })).stdout)).toMatchObject([
    { status: "ready" },
  ]);
  expect(await rollcall(["run", url("http"), "One"])).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining("ROLLCALL_AGENT_TOKEN"),
  });
  expect(await rollcall(["verify", url("http")])).toMatchObject({ exitCode: 2 });
});

it("adds an agent from an editor's settings, which then runs", async () => {
  const { command, args } = scriptedAgent();
  const cwd = scratch({
    "settings.json": JSON.stringify({ agent_servers: { "My Agent": { command, args } } }),
  });
  const options = { cwd, env: { ROLLCALL_HOME: scratch() } };
  const add = ["engines", "add", "My Agent", "--from", "settings.json"];
  expect((await rollcall(add, options)).stdout).toContain("Added my-agent");
  expect((await rollcall(["run", "my-agent", "Hi", "--format", "quiet"], options)).stdout).toBe("Hi\n");
  expect(await rollcall(add, options)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--as"),
  });
});
