import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { connectHost, createRegistry, loadSetup } from "@rollcall/acp-host";
import { expect, it, onTestFinished } from "vitest";
import canary from "../src/index.js";

const built = fileURLToPath(new URL("../dist/index.js", import.meta.url));
const loading = { config: false as const, plugins: [built] };

it("is one built file with both surfaces", async () => {
  expect(readdirSync(dirname(built)).filter((name) => name.endsWith(".js"))).toEqual(["index.js"]);
  expect(Object.keys(await import(built))).toEqual(["default", "providerBridge"]);
});

it("serves probeAgent in the worker, and an echo engine that says a prompt back", async () => {
  const host = await connectHost(loading);
  onTestFinished(() => host.close());
  expect(await host.call(canary, "probeAgent", { engine: "echo" })).toMatchObject({
    agent: { name: "echo" },
    capabilities: { fork: false, close: true },
  });
  const session = await (await host.connect("echo")).newSession();
  expect(await session.prompt('a "b"\nc').result).toMatchObject({ outcome: "completed", text: 'a "b"\nc' });
});

it("declares a fork for echo, which the first probe takes away", async () => {
  const echo = (await loadSetup(loading)).engine("echo");
  const registry = createRegistry({ engines: [echo], hosts: { local: () => connectHost(loading) } });
  onTestFinished(() => registry.close());
  expect(registry.get("local", "echo").capabilities.fork).toBe(true);
  await registry.settled();
  expect(registry.get("local", "echo").capabilities).toMatchObject({ fork: false, close: true });
});
