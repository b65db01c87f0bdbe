import { homedir } from "node:os";
import { join } from "node:path";
import { connectOptions, engines, kimi } from "@rollcall/engine-profiles";
import { afterEach, describe, expect, it, vi } from "vitest";
import { loadSetup } from "../src/index.js";
import { failureOf, scratch } from "./support/scratch.js";

async function load(content: string | Buffer | object) {
  const text = typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content);
  const folder = scratch({ "config.jsonc": text });
  return { folder, ...(await loadSetup({ config: join(folder, "config.jsonc") })) };
}

afterEach(() => void vi.unstubAllEnvs());

describe("where things live", () => {
  it("knows the built-in engines when there is no config", async () => {
    const home = scratch();
    vi.stubEnv("ROLLCALL_HOME", home);
    const setup = await loadSetup();
    expect(setup).toMatchObject({
      configFile: join(home, "config.jsonc"),
      configFound: false,
      stateDir: join(home, "state"),
      problems: [],
    });
    expect(setup.engines.map(({ id, origin }) => [id, origin])).toEqual(
      engines.map(({ id }) => [id, "built-in"]),
    );
  });

  it("reads the config in ROLLCALL_HOME, unless told to read none", async () => {
    vi.stubEnv("ROLLCALL_HOME", scratch({ "config.jsonc": '{ "defaults": { "engine": "grok" } }' }));
    expect((await loadSetup()).defaults).toEqual({ engine: "grok" });
    expect((await loadSetup({ config: false })).defaults).toEqual({});
  });

  it.runIf(process.platform === "linux")("follows the XDG folders", async () => {
    vi.stubEnv("ROLLCALL_HOME", "");
    vi.stubEnv("XDG_CONFIG_HOME", "/c");
    vi.stubEnv("XDG_DATA_HOME", "/d");
    const setup = await loadSetup({ config: false });
    expect(setup).toMatchObject({ configFile: "/c/rollcall/config.jsonc", stateDir: "/d/rollcall" });
  });

  it("refuses a named config that is missing, or a folder", async () => {
    const folder = scratch();
    const missing = await failureOf(loadSetup({ config: join(folder, "gone.jsonc") }));
    expect(missing).toMatchObject({
      code: "invalid-config",
      message: expect.stringMatching(/gone.jsonc: there is no/),
    });
    expect((await failureOf(loadSetup({ config: folder }))).code).toBe("invalid-config");
  });
});

describe("the forms that a file comes in", () => {
  const clean = '{\n  "defaults": { "engine": "grok" },\n  "hosts": { "bøx": ["ssh", "a//b"] }\n}\n';

  it.each([
    ["a BOM", `\uFEFF${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["comments", `// mine\n${clean.replace('"hosts"', '/* far */ "hosts"')}// end`],
    ["trailing commas", clean.replace('"]', '",]').replace("}\n}", "},\n}")],
  ])("reads one with %s", async (_, text) => {
    expect(await load(text)).toMatchObject({ defaults: { engine: "grok" }, hosts: { bøx: ["ssh", "a//b"] } });
  });

  it.each(["", "\uFEFF", " \r\n", "// nothing yet\n"])("reads the empty file %j", async (text) => {
    expect(await load(text)).toMatchObject({ configFound: true, defaults: {}, hosts: {} });
  });
});

describe("a file past the limits", () => {
  it.each([
    [
      "Latin-1",
      Buffer.from('{\n"hosts": { "b\xf8x": [] } }', "latin1"),
      ":2: the file is not saved as UTF-8",
    ],
    ["deep nesting", `{ "hosts": ${"[".repeat(20_000)}${"]".repeat(20_000)} }`, "nested more than 64 deep"],
  ])("is refused for %s", async (_, text, problem) => {
    expect(await failureOf(load(text))).toMatchObject({
      code: "invalid-config",
      message: expect.stringContaining(problem),
    });
  });

  it.skipIf(process.platform === "win32")("is refused when it has no end", async () => {
    expect((await failureOf(loadSetup({ config: "/dev/zero" }))).message).toContain("larger than 16 MiB");
  });
});

describe("engines", () => {
  it("takes an entry pasted from Zed or JetBrains", async () => {
    const setup = await load({
      engines: {
        "My Agent": {
          type: "custom",
          command: "mine",
          args: ["--acp"],
          env: { A: "1" },
          favorite_models: [],
        },
        other: { command: "other", use_idea_mcp: true },
      },
    });
    const expected = { id: "my-agent", label: "My Agent", command: "mine", args: ["--acp"], env: { A: "1" } };
    expect(setup.engine("my-agent")).toMatchObject({ ...expected, origin: "config", source: "documented" });
    expect(setup.engine("My Agent")).toBe(setup.engine("my-agent"));
    expect(setup.engine("other").command).toBe("other");
  });

  it("adjusts a built-in engine, which keeps its dialect and its place", async () => {
    const setup = await load({ engines: { Kimi: { command: "/opt/kimi", env: { A: "1", B: null } } } });
    const adjusted = setup.engine("kimi");
    expect(adjusted).toMatchObject({ label: kimi.label, args: kimi.args, capabilities: kimi.capabilities });
    expect(adjusted.dialect).toBe(kimi.dialect);
    expect(setup.engines.map(({ id }) => id)).toEqual(engines.map(({ id }) => id));

    const options = await connectOptions(adjusted);
    expect(options.command).toBe("/opt/kimi");
    expect(options.env).toMatchObject({ A: "1", B: undefined });
    expect(options.install?.npmPackage).toBeUndefined();
  });

  it("makes a second engine from a built-in one", async () => {
    const setup = await load({
      engines: { kimi: { env: { A: "1" } }, work: { extends: "kimi", args: ["x"] } },
    });
    expect(setup.engine("work")).toMatchObject({
      id: "work",
      command: "kimi",
      args: ["x"],
      dialect: kimi.dialect,
    });
    expect(setup.engine("work").env).not.toHaveProperty("A");
  });

  it("takes relative paths from the config file, and never from the workspace", async () => {
    const setup = await load({
      engines: { a: { command: "bin/a", args: ["./a.js", "acp", "src/x"] }, b: { command: "~/b" } },
      hosts: { box: ["./enter", "-F", "../ssh", "~/remote"] },
    });
    expect(setup.engine("a")).toMatchObject({
      command: join(setup.folder, "bin/a"),
      args: [join(setup.folder, "a.js"), "acp", "src/x"],
    });
    expect(setup.engine("b").command).toBe(join(homedir(), "b"));
    expect(setup.host("box")).toEqual([
      join(setup.folder, "enter"),
      "-F",
      join(setup.folder, "../ssh"),
      "~/remote",
    ]);
  });

  it("refuses an option that it does not know, and so reads no config in its place", async () => {
    await expect(loadSetup({ configFile: "team.jsonc" } as never)).rejects.toThrow("`configFile`");
  });

  it("takes a script beside the config file, also without ./", async () => {
    const config = JSON.stringify({ engines: { a: { command: "node", args: ["a.js", "acp", "b.js"] } } });
    const folder = scratch({ "config.jsonc": config, "a.js": "", "acp/notes": "" });
    const setup = await loadSetup({ config: join(folder, "config.jsonc") });
    expect(setup.engine("a").args).toEqual([join(folder, "a.js"), "acp", "b.js"]);
  });

  it("suggests a name for one that it does not know", async () => {
    const setup = await load({ hosts: { build: ["ssh", "b"] } });
    expect(await failureOf(() => setup.engine("kimmi"))).toMatchObject({
      code: "unknown-engine",
      hint: 'Did you mean "kimi"?',
    });
    expect(await failureOf(() => setup.host("biuld"))).toMatchObject({
      code: "unknown-host",
      hint: 'Did you mean "build"?',
    });
    expect((await failureOf(() => setup.host("constructor"))).hint).toBe("Use one of: build.");
  });
});

describe("a wrong config names the file, the line, the key and the mend", () => {
  it.each([
    ['{ "engnes": {} }', "1: engnes is not a known key", 'Did you mean "engines"?'],
    ['{ "engines": {\n"a b": {\n"comand": "x" } } }', '3: engines["a b"].comand is not', 'mean "command"?'],
    ['{ "engines": { "a": { "timeouts": { "idlems": 1 } } } }', "timeouts.idlems is not", 'mean "idleMs"?'],
    ['{ "engines": { "a": { "colour": 1 } } }', "a.colour is not", /^Use one of: command, .* timeouts\.$/],
    ['{ "agent_servers": {} }', "agent_servers is not", 'under "engines"'],
    ['{ "approve": "all" }', "approve is not", 'under "defaults"'],
    ['{ "engines": { "a": { "args": "acp -v" } } }', "a.args must be a list, and is text", "each item"],
    ['{ "engines": { "a": { "env": { "N": 1 } } } }', "env.N must be text, and is a number", "double quotes"],
    ['{ "engines": { "a": { "command": "" } } }', "a.command is empty", "Give it a value"],
    ['{ "engines": { "a": { "protocolVersion": "2" } } }', 'cannot be "2"', "1 or 2, without quotes"],
    ['{ "engines": { "kimmi": { "args": [] } } }', "engines.kimmi has no command", 'mean "kimi"?'],
    ['{ "engines": { "a": { "extends": "grock" } } }', "a.extends names no known", 'mean "grok"?'],
    ['{ "engines": { "../": { "command": "x" } } }', "gives no id", "letters or digits"],
    ['{ "engines": { "kimi": {}, "Kimi": {} } }', 'engines.Kimi has the same id, "kimi"', "Rename"],
    ['{ "engines": {},\n"engines": {} }', "2: engines is given twice", "Merge"],
    ['{ "hosts": { "box": "ssh box" } }', "hosts.box must be a list", "each item"],
    ['{ "defaults": { "approve": "edit" } }', 'defaults.approve cannot be "edit"', 'mean "edits"?'],
    ['{ "defaults": { "approve": { "alow": [] } } }', "defaults.approve.alow is not", 'mean "allow"?'],
    ['{ "defaults": { "approve": { "deny": ["exec:rm"] } } }', "defaults.approve has a bad rule", /./],
    ['{ "defaults": { "engine": "grk" } }', "defaults.engine names no known", 'mean "grok"?'],
    ['{ "prices": { "m": { "input": -1, "output": 1 } } }', "m.input must be a number, zero or more", /^$/],
    ['{ "prices": { "m": { "input": 1 } } }', "m.output is missing", "Give a number"],
    ['{ "plugins": null }', "plugins cannot be null", "or remove it"],
    ["[]", "the config must be an object, and is a list", "Write it as"],
    ['{\r\n"plugins": []\r\n"hosts": {} }', "3: not valid JSON (comma expected)", "Add a comma"],
    ['{ "plugins": ["C:\\my\\x.js"] }', "not valid JSON", "Double each backslash"],
    [Buffer.from("\uFEFF{}", "utf16le"), "not saved as UTF-8", "UTF-8"],
  ])("%s", async (text, problem, mend) => {
    const error = await failureOf(load(text));
    expect(error.code).toBe("invalid-config");
    expect(error.message).toMatch(/config\.jsonc:\d+: /);
    expect(error.message).toContain(problem);
    expect(error.hint).toMatch(mend);
  });
});
