import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { engines } from "@rollcall/engine-profiles";
import { describe, expect, expectTypeOf, it } from "vitest";
import * as z from "zod/mini";
import { defineHandler, definePlugin, loadSetup } from "../src/index.js";
import { failureOf, scratch } from "./support/scratch.js";
import { startHost } from "./support/start-host.js";

const url = (name: string) =>
  JSON.stringify(pathToFileURL(createRequire(import.meta.url).resolve(name)).href);
const good = 'export default { name: "good", engines: [{ id: "mine", command: "mine" }] };';

describe("loading", () => {
  it("finds a file and a package from the config's folder, and lets the config adjust their engines", async () => {
    const folder = scratch({
      "config.jsonc": '{ "plugins": ["./a b/good.mjs", "pkg"], "engines": { "mine": { "args": ["x"] } } }',
      "a b/good.mjs": good,
      "node_modules/pkg/package.json": '{ "name": "pkg", "exports": { "import": "./main.mjs" } }',
      "node_modules/pkg/main.mjs": 'export default { name: "pkg", engines: [{ id: "kimi", command: "k" }] };',
    });
    const setup = await loadSetup({
      config: join(folder, "config.jsonc"),
      plugins: [join(folder, "a b/good.mjs")],
    });
    expect(setup.problems).toEqual([]);
    expect(setup.plugins.map(({ name }) => name)).toEqual(["good", "pkg"]);
    expect(setup.engine("mine")).toMatchObject({ command: "mine", args: ["x"], origin: "config" });
    expect(setup.engine("kimi")).toMatchObject({ command: "k", origin: "plugin" });
  });

  it.each([
    ["throws", 'throw new Error("no licence");', "no licence"],
    ["throws no error", "throw 7;", "load: 7"],
    ["has no default export", "export const name = 1;", "no default export"],
    ["exports a function", "export default () => {};", "expected object"],
    ["misspells a key", 'export default { name: "x", engine: [] };', "unknown key engine"],
    [
      "has an engine with no command",
      'export default { name: "x", engines: [{ id: "a" }] };',
      "command is missing",
    ],
    [
      "has a bare handler",
      'export default { name: "x", handlers: { a() {} } };',
      "handlers.a: expected object",
    ],
    [
      "lacks its bridge",
      'export default { name: "x", engines: [{ id: "a", providerBridge: true }] };',
      "exported as providerBridge",
    ],
    ["takes another's name", 'export default { name: "good" };', "same name"],
    ["takes another's engine", good.replace('"good"', '"x"'), 'already has an engine "mine"'],
    ["is missing", undefined, "there is no file"],
  ])("reports one that %s, at no cost to any other engine", async (_, source, reason) => {
    const folder = scratch({ "good.mjs": good, ...(source && { "bad.mjs": source }) });
    const setup = await loadSetup({
      config: false,
      plugins: [join(folder, "good.mjs"), join(folder, "bad.mjs")],
    });
    expect(setup.problems).toMatchObject([
      { code: "plugin-failed", message: expect.stringContaining(reason) },
    ]);
    expect(setup.problems[0]?.message).toContain("bad.mjs");
    expect(setup.engines.map(({ id }) => id)).toEqual([...engines.map(({ id }) => id), "mine"]);
  });

  it("gives up on one that hangs, and says so when its engine is asked for", async () => {
    const folder = scratch({
      "config.jsonc": '{ "plugins": ["./hang.mjs"], "engines": { "its": { "args": [] } } }',
      "hang.mjs": "await new Promise(() => {});",
    });
    const setup = await loadSetup({ config: join(folder, "config.jsonc"), pluginTimeoutMs: 50 });
    expect(setup.problems.map(({ code }) => code)).toEqual(["plugin-failed", "invalid-config"]);
    expect(setup.engines).toHaveLength(engines.length);
    expect((await failureOf(() => setup.engine("its"))).hint).toContain("still loading after 50 ms");
  });
});

it("launches an engine as the plugin's own providerBridge", async () => {
  const folder = scratch({
    "it's #1/own.mjs": `
      import { serveAgent } from ${url("@rollcall/acp-testkit")};
      export const providerBridge = () => serveAgent({ on: { "session/prompt": (call) => void call.say("Own: " + call.text) } });
      export default { name: "own", engines: [{ id: "own", providerBridge: true }] };`,
  });
  const host = await startHost({ plugins: [join(folder, "it's #1/own.mjs")] });
  const agent = await host.connect("own");
  const { text } = await (await agent.newSession()).prompt("hi").result;
  await agent.close();
  expect(text).toBe("Own: hi");
});

it("serves a plugin's handlers in the worker, and checks what goes in and out", async () => {
  const folder = scratch({
    "sums.mjs": `
      import { z } from ${url("zod")};
      const handler = (handle) => ({ input: z.object({ n: z.number() }), output: z.number(), handle });
      console.log("a plugin that talks on stdout");
      setInterval(() => {}, 1000);
      export default { name: "sums", handlers: {
        double: handler(({ n }) => n * 2),
        wrong: handler(() => "four"),
        fail: handler(() => { throw new Error("out of numbers"); }),
        engine: handler((_, { engine }) => engine("nope")),
      } };`,
  });
  const host = await startHost({ plugins: [join(folder, "sums.mjs"), join(folder, "gone.mjs")] });
  expect(host.info.problems).toMatchObject([{ code: "plugin-failed" }]);

  const double = defineHandler({
    input: z.object({ n: z.number() }),
    output: z.number(),
    handle: ({ n }) => n,
  });
  const four = await host.call(definePlugin({ name: "sums", handlers: { double } }), "double", { n: 2 });
  expectTypeOf(four).toBeNumber();
  expect(four).toBe(4);

  const failure = async (method: string, input: unknown = { n: 1 }) => {
    const { code, message, hint = "" } = await failureOf(host.call("sums", method, input));
    return `${code}: ${message} ${hint}`;
  };
  expect(await failure("double", { n: "2" })).toMatch(/^invalid-option: .*n: expected number/);
  expect(await failure("wrong")).toMatch(/^plugin-failed: The output of sums.wrong/);
  expect(await failure("fail")).toMatch(/^plugin-failed: sums.fail failed: out of numbers/);
  expect(await failure("engine")).toMatch(/^unknown-engine/);
  expect(await failure("toString")).toMatch(/^unknown-handler: .*It serves: sums.double/);
});
