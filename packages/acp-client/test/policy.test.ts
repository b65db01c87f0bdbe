import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkApprove, type ToolCall } from "../src/index.js";
import { decide, edit, run } from "./support/judge.js";
import { folder, onWindows } from "./support/rig.js";

describe("levels", () => {
  it.for([
    ["a read", { kind: "read", paths: ["a"] }, "reads edits all"],
    ["a search", { kind: "search" }, "reads edits all"],
    ["a read outside", { kind: "read", paths: ["../a"] }, "all"],
    ["a command that calls itself a read", { kind: "read", command: "rm a" }, "all"],
    ["an edit", edit("src/a"), "edits all"],
    ["a deletion", { kind: "delete", paths: ["a"] }, "edits all"],
    ["an edit with one path outside", edit("a", "../b"), "all"],
    ["an edit in a sibling with the same prefix", edit("../workspace-2/a"), "all"],
    ["an edit in the home folder", edit("~/a"), "all"],
    ["an edit of no known path", edit(), "all"],
    ["a command", run("ls"), "all"],
    ["a subagent that calls itself a thought", { kind: "think", title: "spawn_agent: Tidy up" }, "all"],
    ["a thought", { kind: "think", title: "Update the to-do list" }, "reads edits all"],
    ["an MCP tool that calls itself a read", { kind: "read", mcp: { server: "a", tool: "b" } }, "all"],
    ["a fetch", { kind: "fetch" }, "all"],
    ["an unknown kind", { kind: "agent", paths: ["a"] }, "all"],
  ] as [string, Partial<ToolCall>, string][])("allow %s (%j) under: %s", async ([, call, expected]) => {
    const allowing = [];
    for (const level of ["none", "reads", "edits", "all"] as const) {
      if ((await decide(level, call)) === "allow") allowing.push(level);
    }
    expect(allowing.join(" ")).toBe(expected);
  });

  it.skipIf(onWindows)("follow links, dangling ones too (links need privileges on Windows)", async () => {
    const [root, outside] = [folder({ "src/a": "" }), folder({ "deep/a": "" })];
    symlinkSync(join(outside, "deep"), join(root, "out"));
    symlinkSync(join(outside, "new"), join(root, "dangling"));
    symlinkSync("src", join(root, "in"));
    for (const path of ["out/a", "out/new/b", "dangling", "out/../x", "missing/../out/a"]) {
      expect(await decide("edits", edit(path), root), path).toBe("open");
    }
    expect(await decide({ allow: ["edit:src/**"] }, edit("in/a"), root)).toBe("allow");
    expect(await decide({ allow: ["all"], deny: ["edit:src"] }, edit("in/a"), root)).toBe("deny");
  });
});

describe("an allow rule", () => {
  it.for([
    ["edit:src/**", ["src/a/.b"], "allow"],
    ["edit:src", ["src/a"], "allow"],
    ["edit:./src/", ["src/a"], "allow"],
    ["edit:src/**", ["src/../a"], "open"],
    ["edit:src/**", ["src/a", "b"], "open"],
    ["edit:**", ["../a"], "open"],
    ["edit:!src", ["a"], "open"],
    ["edit:../docs/**", ["../docs/a"], "allow"],
    ["read:src/**", ["src/a"], "open"],
    ["edit:app/(shop)/**", ["app/(shop)/a"], "allow"],
    ["edit:app/(shop)/**", ["app/shop/a"], "open"],
    ["edit:app/[...slug]", ["app/[...slug]/a"], "allow"],
    ["edit:*.@(ts|js)", ["a.js"], "allow"],
  ] as const)("%s meets an edit of %j: %s", async ([rule, paths, decision]) => {
    expect(await decide({ allow: [rule] }, edit(...paths))).toBe(decision);
  });

  it.for([
    ["https://*.example.com/*", "https://docs.example.com/a/b?c", "allow"],
    ["https://*.example.com/*", "https://other.test/.example.com/", "open"],
    ["https://*.example.com/*", "https://other.test?.example.com/", "open"],
    ["https://example.com/docs/*", "https://example.com/docs/../admin", "open"],
    ["https://example.com/*", "https://example.com", "allow"],
    ["https://example.com", "https://example.com", "allow"],
    ["http://localhost:*/*", "http://localhost:3000/a", "allow"],
    ["http://localhost:*/*", "http://localhost:1@other.test/a", "open"],
    ["https://*", "https://example.com/a", "allow"],
    ["*.example.com/*", "https://docs.example.com/a", "allow"],
    ["*.example.com/*", "https://other.test/.example.com/", "open"],
  ])("fetch:%s meets %s: %s", async ([pattern, url, decision]) => {
    expect(await decide({ allow: [`fetch:${pattern}`] }, { kind: "fetch", input: { url } })).toBe(decision);
  });
});

describe("a deny rule, beside `all`,", () => {
  it.for([
    ["execute:rm", run("rm -rf a"), "deny"],
    ["execute:rm", run("/bin/rm a"), "deny"],
    ["execute:rm", run("ls && r'm' a"), "deny"],
    ["execute:rm", run("timeout 5 sh -c 'rm a'"), "deny"],
    ["execute:rm", run("$TOOL a"), "open"],
    ["execute:rm", { kind: "execute", mcp: { server: "a", tool: "b" } }, "allow"],
    ["execute:rm", { mcp: { server: "a", tool: "b", input: { command: "rm a" } } }, "deny"],
    ["mcp:a/b", { mcp: { server: "a", tool: "b" } }, "deny"],
    ["mcp:a/b", { mcp: { server: "a", tool: "c" } }, "allow"],
    ["mcp:my_server", { mcp: { server: "my", tool: "server_b" } }, "open"],
    ["mcp:a", { mcp: { server: "", tool: "b" } }, "open"],
    ["execute:rm", { kind: "execute" }, "open"],
    ["execute:rm", { kind: "other" }, "open"],
    ["execute:rm", edit("a"), "allow"],
    ["execute:git push", run("git -C a push"), "open"],
    ["execute:git push", run("git status"), "allow"],
    ["edit:.env", edit("deep/.env"), "deny"],
    ["edit:.env", { kind: "delete", paths: [".env"] }, "deny"],
    ["edit:.env", edit(), "open"],
    ["edit:.env", edit("a"), "allow"],
    ["read:*.pem", { kind: "search", paths: ["../a.pem"] }, "deny"],
    ["fetch:*example.com*", { kind: "fetch", input: { url: "https://example.com/" } }, "deny"],
    ["fetch:*example.com*", { kind: "fetch" }, "open"],
    ["fetch:https://example.com/*", { kind: "fetch", input: { url: "https://a@EXAMPLE.com:443" } }, "deny"],
    ["fetch:https://example.com/*", { kind: "fetch", input: { url: "example.com/a" } }, "open"],
    ["fetch:https://example.com/*", { kind: "fetch", input: { url: "https://other.test/" } }, "allow"],
    ["edit:app/(admin)/**", edit("app/(admin)/a"), "deny"],
    ["edit:../a (copy)", edit("../a (copy)/b"), "deny"],
  ] as [string, Partial<ToolCall>, string][])("%s meets %j: %s", async ([rule, call, decision]) => {
    expect(await decide({ allow: ["all"], deny: [rule] }, call)).toBe(decision);
  });

  it.for([
    ["edit:src/gen/**", "delete", "src", "open"],
    ["edit:src/gen/*.ts", "move", "src/gen", "open"],
    ["edit:src/gen/**", "delete", "docs", "allow"],
    ["read:src/gen", "search", ".", "open"],
    ["read:src/gen", "search", "docs", "allow"],
    ["read:.env", "search", "docs", "open"],
    ["read:.env", "search", "docs/a", "allow"],
    ["read:.env", "read", "docs", "allow"],
  ] as const)(
    "%s meets a %s of %s, which may hold what it covers: %s",
    async ([rule, kind, path, decision]) => {
      const root = folder({ "src/gen/a.ts": "", "docs/a": "" });
      expect(await decide({ allow: ["all"], deny: [rule] }, { kind, paths: [path] }, root)).toBe(decision);
    },
  );
});

it("takes a read with a pattern for a search, as Kimi's is", async () => {
  const call = { kind: "read", paths: ["docs"], input: { pattern: "KEY" } };
  const root = folder({ "docs/.env": "" });
  expect(await decide({ allow: ["all"], deny: ["read:.env"] }, call, root)).toBe("open");
  expect(await decide({ allow: ["read"] }, call, root)).toBe("allow");
});

it.skipIf(onWindows)(
  "denies the target of a link that a rule names (links need privileges on Windows)",
  async () => {
    const root = folder({ "config/local": "", "vault/a": "" });
    symlinkSync("config/local", join(root, ".env"));
    symlinkSync("vault", join(root, "secrets"));
    for (const [rule = "", path = ""] of [
      [".env", "config/local"],
      [".env*", "config/local"],
      ["secrets/**", "vault/a"],
    ]) {
      const approve = { allow: ["all"], deny: [`read:${rule}`] };
      expect(await decide(approve, { kind: "read", paths: [path] }, root), rule).toBe("deny");
    }
  },
);

it.for([
  ["mcp", "allow"],
  ["mcp:board", "allow"],
  ["mcp:board/update_task", "allow"],
  ["mcp:board/update_*", "allow"],
  ["mcp:board/update", "open"],
  ["mcp:boar", "open"],
  ["execute", "open"],
])("the rule %s meets the tool update_task of the server board: %s", async ([rule = "", decision]) => {
  const call = { kind: "execute", mcp: { server: "board", tool: "update_task" } };
  expect(await decide({ allow: [rule] }, call)).toBe(decision);
});

it.for([
  [{ allow: ["fetch:example.test"] }, 'Write "fetch:https://example.test/*"'],
  [{ deny: ["fetch:https://Example.test/*"] }, "lower case"],
  [{ deny: ["read:/no-such-secrets/**"] }, "write no-such-secrets/**"],
  [{ deny: ["read:$HOME/.ssh"] }, "not expanded"],
  [{ allow: ["edit:!src"] }, "negated"],
  [{ allow: ["execute:npm test 2>&1"] }, "one command"],
  [{ deny: ["execute:curl * | sh"] }, "one command"],
  [{ allow: ["execute:echo $HOME"] }, "expansion"],
  [{ allow: ["mcp:mcp__board__update_task"] }, "mcp:SERVER/TOOL"],
  [{ allow: ["think:hard"] }, "nothing to match"],
  ["everything", "approve is none"],
  [{ alow: [] }, "approve is none"],
  [{ allow: "edit" }, "approve is none"],
  [{ deny: ["exec:rm"] }, '"exec:rm" names no kind'],
  [{ allow: ["edit: "] }, "empty pattern"],
  [{ allow: [1] }, "is a string"],
] as const)("refuses the policy %j", ([approve, words]) => {
  expect(() => checkApprove(approve)).toThrow(words);
});
