import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import { connectOptions, defineEngine } from "@rollcall/engine-profiles";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { addEngine, loadSetup } from "../src/index.js";
import { failureOf, scratch } from "./support/scratch.js";

function binary(cmd: string) {
  const platforms = ["linux", "darwin", "windows"].flatMap((os) => [`${os}-x86_64`, `${os}-aarch64`]);
  const build = { archive: "https://heron.invalid/build.tgz", cmd, args: ["acp"] };
  return { binary: Object.fromEntries(platforms.map((platform) => [platform, build])) };
}

const registry = {
  version: "1.0.0",
  agents: Object.entries({
    heron: { npx: { package: "@birds/heron@1.2.3", args: ["--acp"], env: { QUIET: "1" } } },
    egret: { npx: { package: "egret@latest" } },
    stork: { uvx: { package: "stork==0.4", args: ["acp"] } },
    crane: binary(`./bin/${basename(process.execPath)}`),
    ibis: binary("./ibis-acp"),
    kimi: binary("./kimi"),
    "grok-build": { npx: { package: "@xai-official/grok@1.0.0" } },
    gemini: { npx: { package: "@google/gemini-cli@1.0.0" } },
    flag: { npx: { package: "--call=x" } },
    broken: { npx: { package: "broken", args: "--acp" } },
  }).map(([id, distribution]) => ({ id, name: id, version: "2.0.0", distribution })),
};

function rig(source: unknown, before = "{}") {
  const folder = scratch({
    "config.jsonc": before,
    "source.json": typeof source === "string" ? source : JSON.stringify(source),
  });
  const [config, from] = [join(folder, "config.jsonc"), join(folder, "source.json")];
  async function add(id: string, options = {}) {
    const { engine } = await addEngine(id, { config, from, ...options });
    return (await loadSetup({ config })).engine(engine);
  }
  return { folder, add, text: () => readFileSync(config, "utf8") };
}

describe("from a registry", () => {
  it.each([
    ["heron", { command: "npx", args: ["-y", "@birds/heron@1.2.3", "--acp"], env: { QUIET: "1" } }],
    ["egret", { command: "npx", args: ["-y", "egret@2.0.0"] }],
    ["stork", { command: "uvx", args: ["stork==0.4", "acp"] }],
    ["crane", { command: basename(process.execPath), args: ["acp"] }],
    ["grok-build", { command: "npx", registryId: "grok-build", dialect: { loginCommand: "grok login" } }],
    [
      "gemini",
      {
        command: "npx",
        args: expect.arrayContaining(["@google/gemini-cli@1.0.0", "--acp"]),
        source: "measured",
      },
    ],
  ])("adds %s", async (id, engine) => {
    vi.stubEnv("PATH", dirname(process.execPath));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await rig(registry).add(id)).toMatchObject(engine);
  });

  it("reads one from a server", async () => {
    const server = createServer((request, response) =>
      response.writeHead(request.url === "/r.json" ? 200 : 404).end(JSON.stringify(registry)),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const { add } = rig("");
    expect(await add("heron", { from: `${origin}/r.json`, as: "mine" })).toMatchObject({
      id: "mine",
      label: "heron",
    });
    expect((await failureOf(add("heron", { from: `${origin}/gone` }))).message).toContain("HTTP 404");
  });

  it("keeps a profile's own flags behind the package's name", async () => {
    const launch = ({ args }: { args: readonly string[] }) => ({ args: ["--ask", ...args] });
    const engine = defineEngine({ id: "heron", command: "npx", args: ["-y", "heron@1.0.0", "acp"], launch });
    expect((await connectOptions(engine)).args).toEqual(["-y", "heron@1.0.0", "--ask", "acp"]);
  });
});

describe("from settings", () => {
  it.each([
    [
      { agent_servers: { "My Agent": { type: "custom", command: "a", args: ["b c"], env: { K: "v" } } } },
      { env: { K: "v" } },
    ],
    [{ agents: { "my-agent": { command: "a 'b c'" } } }, {}],
    [{ agents: { "my-agent": { command: "a", args: ["b c"] } } }, {}],
    [{ agents: { "my-agent": { argv: ["a", "b c"] } } }, {}],
    [{ agents: { "my-agent": { command: "a", argv: ["a", "b c"] } } }, {}],
  ])("reads %j", async (settings, more) => {
    expect(await rig(settings).add("my-agent")).toMatchObject({ command: "a", args: ["b c"], ...more });
  });

  it("finds a profile by registry id or by program, and a relative path from the file's folder", async () => {
    const { add, folder } = rig({
      agent_servers: {
        "claude-acp": { type: "registry" },
        Work: { command: "./bin/grok" },
        Bare: { command: "bin/x" },
      },
    });
    expect(await add("claude-acp")).toMatchObject({ command: "claude-agent-acp", source: "measured" });
    expect(await add("Bare")).toMatchObject({ command: join(folder, "bin/x") });
    expect(await add("Work")).toMatchObject({ command: join(folder, "bin/grok"), source: "measured" });
  });
});

it.each([
  ['\ufeff// Mine\r\n{\r\n\t"engines": {\r\n\t\t"a": { "command": "a" }, // First\r\n\t},\r\n}\r\n'],
  ['{\n    "defaults": { "warm": true } // Faster\n}\n'],
  ["// Nothing yet\n"],
])("keeps the comments and the form of %j", async (before) => {
  const { add, text } = rig(registry, before);
  await add("heron");
  expect(text().startsWith(before.slice(0, 2))).toBe(true);
  for (const [line] of before.matchAll(/\S* ?\/\/.*/g)) expect(text()).toContain(line);
  expect(/(?<!\r)\n/.test(text())).toBe(!before.includes("\r"));
});

it.each([
  [registry, "a", "taken by an entry"],
  [registry, "kimi", "another program"],
  [registry, "herron", "Did you mean"],
  [registry, "ibis", "https://heron.invalid/build.tgz"],
  [registry, "flag", "npx.package has the wrong shape"],
  [registry, "broken", "npx.args has the wrong shape (expected array)"],
  [{ agent_servers: { x: { type: "registry" } } }, "x", "has no command"],
  [{ agents: { x: { command: "a | b" } } }, "x", "needs a shell"],
  [{ agents: { x: { command: "KEY=value a" } } }, "x", "needs a shell"],
  [{ agents: { x: { command: "$HOME/a" } } }, "x", "needs a shell"],
  [[], "x", "lists no agents"],
  ["<html>", "x", "not valid JSON"],
])("leaves the config alone for bad input %#", async (source, id, problem) => {
  const before = '{ "engines": { "a": { "command": "a" } } }';
  const { add, text } = rig(source, before);
  const { message, hint } = await failureOf(add(id));
  expect(`${message} ${hint}`).toContain(problem);
  expect(text()).toBe(before);
});

it("loses none of several engines that are added at once, and gives an id only once", async () => {
  const folder = scratch({ "source.json": JSON.stringify(registry) });
  const [config, from] = [join(folder, "new", "config.jsonc"), join(folder, "source.json")];
  const ids = ["a", "b", "c", "d", "e", "f", "g", "h"];
  const results = await Promise.allSettled(
    [...ids, "a"].map((as) => addEngine("heron", { config, from, as })),
  );
  expect(Object.keys(JSON.parse(readFileSync(config, "utf8")).engines).sort()).toEqual(ids);
  expect(results.filter(({ status }) => status === "rejected")).toMatchObject([
    { reason: { code: "engine-exists" } },
  ]);
});
