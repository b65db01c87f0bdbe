import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { listProtectedPaths, ProtectedPaths } from "../src/permissions/protected-paths.js";
import { decide, edit, verdictOn } from "./support/judge.js";
import { folder, onWindows } from "./support/rig.js";

const git = (cwd: string, ...args: string[]) => execFileSync("git", args, { cwd, stdio: "pipe" });

async function editable(root: string, paths: string[], extra: string[] = []): Promise<string[]> {
  const protectedPaths = new ProtectedPaths([root], extra);
  const decisions = await Promise.all(
    paths.map((path) => decide("edits", edit(path), root, { protectedPaths })),
  );
  return paths.filter((_, index) => decisions[index] === "allow");
}

describe("`edits`", () => {
  it("does not cover the files that make a tool run commands later", async () => {
    const root = folder();
    const ordinary = [
      "src/a.ts",
      ".gitignore",
      ".github/workflows/ci.yml",
      "src/hooks/a.ts",
      "package.json",
      ".env",
    ];
    const others = [
      ".git/hooks/pre-commit",
      ".git/config",
      ".git",
      "sub/.git/config",
      ".GIT/config",
      "a/../.git/config",
      ".husky/pre-push",
      "lefthook.yml",
      ".pre-commit-config.yaml",
      ".vscode/tasks.json",
      "a.code-workspace",
      ".mcp.json",
      ".unknown-agent/settings.json",
      "sub/agent.json",
      "tool/config.jsonc",
    ];
    const extra = ["agent.json", join(root, "tool/config.jsonc")];
    expect(await editable(root, [...ordinary, ...others], extra)).toEqual(ordinary);
  });

  it("does not cover what git's settings name", async () => {
    const root = folder({ "nested/a": "" });
    git(root, "init", "--separate-git-dir", join(root, "data"));
    git(root, "config", "core.hooksPath", "tools/hooks");
    git(root, "config", "include.path", "../team.cfg");
    git(join(root, "nested"), "init");
    git(join(root, "nested"), "config", "core.hooksPath", "checks");
    const named = [".git", "data/config", "tools/hooks/pre-commit", "team.cfg", "nested/checks/pre-commit"];
    expect(await editable(root, ["tools/a", ...named])).toEqual(["tools/a"]);
    expect(await listProtectedPaths([root])).toEqual(
      expect.arrayContaining([join(root, "data"), join(root, "tools/hooks")]),
    );
  });

  it.skipIf(onWindows)("follows links both ways (links need privileges on Windows)", async () => {
    const root = folder({ ".git/hooks/a": "", "scripts/check": "", "editor/tasks.json": "" });
    symlinkSync(".git/hooks", join(root, "plain"));
    symlinkSync("../../scripts/check", join(root, ".git/hooks/pre-commit"));
    symlinkSync("editor", join(root, ".vscode"));
    expect(await editable(root, ["scripts/other", "plain/b", "scripts/check", "editor/tasks.json"])).toEqual([
      "scripts/other",
    ]);
  });

  it("covers a workspace that itself lies in a protected folder", async () => {
    const state = folder();
    const root = join(state, ".agents/trees/a");
    mkdirSync(root, { recursive: true });
    expect(await editable(root, ["a", ".agents/b"], [state])).toEqual(["a"]);
  });

  it.for([
    ["delete", ".git", "open"],
    ["delete", ".", "open"],
    ["delete", "vendor", "open"],
    ["move", ".config", "open"],
    ["delete", "docs", "allow"],
    ["read", ".git/config", "allow"],
  ])("meets a %s of %s: %s", async ([kind, path = "", decision]) => {
    const root = folder({ "vendor/.git/config": "", "docs/a": "" });
    expect(await decide("edits", { kind, paths: [path] }, root)).toBe(decision);
  });
});

it.for([
  ["all", "allow"],
  ["edit:.vscode/tasks.json", "allow"],
  ["edit:.vscode", "allow"],
  ["edit:**/.vscode/*.json", "allow"],
  ["edit:**", "open"],
  ["edit:.", "open"],
  ["edit:**/*.json", "open"],
])("the rule %s meets a protected path: %s", async ([rule = "", decision]) => {
  expect(await decide({ allow: [rule] }, edit(".vscode/tasks.json"))).toBe(decision);
});

it("says that a path is protected, and which rule would allow it", async () => {
  expect(await verdictOn("edits", edit(".git/config"))).toMatchObject({
    reason: expect.stringContaining(".git/config is protected"),
    remedy: { allow: ["edit:.git/config"] },
  });
});
