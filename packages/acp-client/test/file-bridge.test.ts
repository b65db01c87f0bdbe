import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { spawnLocal } from "@rollcall/acp-transport";
import { describe, expect, it, vi } from "vitest";
import type { Approve, PermissionHandler, Spawn } from "../src/index.js";
import { folder, type Options, onWindows, play } from "./support/rig.js";
import { ask } from "./support/steps.js";

const read = (path: string, window = {}) => ask("fs/read_text_file", { path, ...window });
const write = (path: string) => ask("fs/write_text_file", { path, content: "New" });
const refused = (words: string) => ({ error: { message: expect.stringContaining(words) } });
const approvalOf = (path: string) => ({
  permission: { toolCallId: "t", title: "Edit", kind: "edit", locations: [{ path }] },
});

describe("reading", () => {
  it("gives a file as it is, or a window of its lines", async () => {
    const cwd = folder({ a: "\uFEFFone\r\ntwo\r\nthree" });
    const prompt = [
      read("a"),
      read("a", { line: 2, limit: 1 }),
      read("a", { line: 3, limit: null }),
      read("a", { line: 9 }),
    ];
    const { answers } = await play({ prompt }, {}, { cwd });
    const contents = ["\uFEFFone\r\ntwo\r\nthree", "two\r\n", "three", ""];
    expect(answers().map(({ result }) => result)).toEqual(contents.map((content) => ({ content })));
  });

  it("says what is wrong with a file", async () => {
    const cwd = folder({ "dir/a": "", latin: Buffer.from([0xe9]), ".env": "" });
    const prompt = [read("none"), read("dir"), read("latin"), read(".env"), ask("fs/read_text_file", {})];
    const { answers } = await play({ prompt }, { approve: { deny: ["read:.env"] } }, { cwd });
    expect(answers()).toMatchObject([
      { error: { code: -32002, message: "Resource not found: none (ENOENT)" } },
      refused("not a regular file"),
      refused("not UTF-8"),
      refused("the deny rule"),
      { error: { code: -32602, message: "Invalid params: path" } },
    ]);
  });
});

describe("the workspace", () => {
  it.skipIf(onWindows)("is never left, even under `all` (links need privileges on Windows)", async () => {
    const [cwd, outside] = [folder(), folder({ secret: "s" })];
    symlinkSync(outside, join(cwd, "dir"));
    symlinkSync(join(outside, "new"), join(cwd, "dangling"));
    const prompt = [
      read(join(outside, "secret")),
      read("dir/secret"),
      write("dir/a"),
      write("dangling"),
      write("../a"),
    ];
    const { answers } = await play({ prompt }, { approve: "all" }, { cwd });
    expect(answers()).toMatchObject(prompt.map(() => refused(`outside the workspace (${cwd})`)));
    expect(readdirSync(outside)).toEqual(["secret"]);
  });

  it("has further roots, and the plans that a dialect names", async () => {
    const [root, plans] = [folder({ a: "A" }), folder()];
    const dialect = { isPlanFile: (path: string) => path === join(plans, "plan.md") };
    const prompt = [read(join(root, "a")), write(join(plans, "plan.md")), write(join(plans, "config"))];
    const { answers } = await play(
      { prompt },
      { approve: "none", additionalDirectories: [root] },
      { dialect },
    );
    expect(answers()).toMatchObject([{ result: { content: "A" } }, { result: {} }, refused("outside")]);
  });

  it("can be the host's own buffers", async () => {
    const buffers = new Map<string, string>();
    const files = {
      read: async (path: string) => buffers.get(path) ?? "",
      write: async (path: string, content: string) => void buffers.set(path, content),
    };
    const { answers, cwd } = await play({ prompt: [write("a"), read("a")] }, { approve: "edits" }, { files });
    expect(answers()[1]?.result).toEqual({ content: "New" });
    expect(readdirSync(cwd)).toEqual([]);
  });
});

describe("writing", () => {
  it("needs a rule", async () => {
    const approve = { allow: ["edit:src/**"] };
    const { cwd, result } = await play({ prompt: [write("src/new/a"), write("b")] }, { approve });
    expect(readFileSync(join(cwd, "src/new/a"), "utf8")).toBe("New");
    expect(existsSync(join(cwd, "b"))).toBe(false);
    expect(result).toMatchObject({ outcome: "denied", denied: [{ paths: [join(cwd, "b")] }] });
  });

  it("is put to the handler with its diff", async () => {
    const cwd = folder({ a: "Old" });
    const onPermission = vi.fn<PermissionHandler>(() => "allow");
    await play({ prompt: [write("a")] }, { onPermission }, { cwd });
    expect(onPermission.mock.calls[0]?.[0].call.diffs).toEqual([
      { path: join(cwd, "a"), oldText: "Old", newText: "New" },
    ]);
    expect(readFileSync(join(cwd, "a"), "utf8")).toBe("New");
  });

  it.for(["allow", "deny"] as const)(
    "keeps to an earlier %s, and asks again only for another file",
    async (decision) => {
      const onPermission = vi.fn<PermissionHandler>(() => "deny").mockReturnValueOnce(decision);
      const { cwd } = await play({ prompt: [approvalOf("a"), write("a"), write("b")] }, { onPermission });
      expect(onPermission.mock.calls.map(([{ call }]) => call.paths)).toEqual([
        [join(cwd, "a")],
        [join(cwd, "b")],
      ]);
      expect(readdirSync(cwd)).toEqual(decision === "allow" ? ["a"] : []);
    },
  );

  it("gets no grant from an earlier turn", async () => {
    const onPermission = vi.fn<PermissionHandler>(() => "deny").mockReturnValueOnce("allow");
    const { cwd, session } = await play({ prompt: [[approvalOf("a")], [write("a")]] }, { onPermission });
    expect((await session.prompt("Again").result).outcome).toBe("denied");
    expect(readdirSync(cwd)).toEqual([]);
  });
});

describe("under a custom spawn", () => {
  const spawn: Spawn = (request) => spawnLocal(request);
  const warnings = async (options: Options, approve: Approve) => {
    const { events, sent } = await play(
      {},
      { approve },
      { spawn, dialect: { editsUnasked: true }, ...options },
    );
    const notices = events.flatMap((event) => (event.type === "notice" ? [event.text] : []));
    return { notices, initialize: sent("initialize")[0] };
  };

  it.for([{ files: true }, { sharesDisk: true }])("the bridge is on with %j", async (options) => {
    const initialize = { clientCapabilities: { fs: { writeTextFile: true } } };
    expect(await warnings(options, "none")).toMatchObject({ notices: [], initialize });
  });

  it("the bridge is off by default, with a warning where the policy depends on it", async () => {
    const initialize = { clientCapabilities: { fs: { writeTextFile: false } } };
    const notices = [expect.stringContaining("the policy cannot stop its edits")];
    expect(await warnings({}, "none")).toMatchObject({ notices, initialize });
    expect((await warnings({}, "edits")).notices).toEqual([]);
  });
});
