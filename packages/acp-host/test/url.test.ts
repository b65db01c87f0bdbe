import { connectOptions, type EngineOptions } from "@rollcall/engine-profiles";
import { describe, expect, it, onTestFinished } from "vitest";
import { chooseEngine, loadSetup, openHost, serveBridge } from "../src/index.js";
import { failureOf } from "./support/scratch.js";
import { startSdkServer, token } from "./support/sdk-server.js";

const setup = await loadSetup({ config: false });
const withToken = { env: { ROLLCALL_AGENT_TOKEN: token } };

async function connectTo(url: string, options: EngineOptions = withToken) {
  const host = await openHost(setup);
  onTestFinished(() => host.close());
  return host.connect(url, options);
}

describe.each(["http", "ws"])("an agent at a %s URL", (scheme) => {
  it("has its requests answered by the policy, and is offered no bridge", async () => {
    const { url, seen } = await startSdkServer();
    const agent = await connectTo(url(scheme));
    for (const [approve, answer] of [
      ["all", "yes"],
      ["none", "no"],
    ] as const) {
      const session = await agent.newSession({ approve });
      expect((await session.prompt("Go").result).text).toBe(`${answer} with ${token}`);
    }
    expect(seen.offered).toMatchObject({
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
    });
  });

  it("names the cause of a 401, a redirect, a wrong path and a refused connection", async () => {
    const { url, seen } = await startSdkServer();
    const wrong = await failureOf(connectTo(url(scheme), { env: { ROLLCALL_AGENT_TOKEN: "wrong-0451" } }));
    expect(wrong).toMatchObject({
      code: "auth-required",
      message: `${url(scheme)} refused the token (HTTP 401)`,
    });
    expect((await failureOf(connectTo(url(scheme, "/moved")))).message).toContain("redirect (HTTP 307)");
    expect((await failureOf(connectTo(url(scheme, "/other")))).message).toContain("does not serve ACP");
    expect(seen.paths).toEqual(["/acp", "/moved", "/other"]);
    const stopped = await startSdkServer();
    await stopped.stop();
    const refused = await failureOf(connectTo(stopped.url(scheme, "/acp?server-key=key-0451")));
    expect(refused).toMatchObject({ code: "unreachable", message: expect.stringContaining("ECONNREFUSED") });
    expect(JSON.stringify(refused)).not.toContain("0451");
  });

  it("fails a turn in which the connection drops", async () => {
    const { url } = await startSdkServer();
    const session = await (await connectTo(url(scheme))).newSession();
    expect((await failureOf(session.prompt("Drop").result)).message).toContain(
      `The connection to ${url(scheme)}`,
    );
  });
});

// Only the options are made here, so nothing is sent.
it.each<[string, EngineOptions, string]>([
  ["http://agent.invalid/acp", withToken, "never sent unencrypted"],
  ["ws://localhost.invalid/ws", withToken, "never sent unencrypted"],
  ["ws://agent.invalid/ws?server-key=key-0451", {}, "never sent unencrypted"],
  ["wss://me:pw-0451@agent.invalid", {}, "must not hold a user name"],
  ["wss://agent.invalid", { env: { ROLLCALL_AGENT_TOKEN: "a\n0451" } }, "no header can carry"],
  ["wss://agent.invalid", { sandbox: true }, "The sandbox cannot"],
  ["wss://agent.invalid", { env: { A: "1" } }, "A variable cannot"],
  ["wss://agent.invalid?***", {}, "was not stored"],
])("refuses %s with %j", async (url, options, problem) => {
  const { message } = await failureOf(connectOptions(chooseEngine(setup, { engine: url }), options));
  expect(message).toContain(problem);
  expect(message).not.toContain("0451");
});

it("is refused by the bridge", async () => {
  expect(await failureOf(serveBridge(chooseEngine(setup, { engine: "wss://agent.invalid" })))).toMatchObject({
    code: "unsupported",
  });
});
