import { expect, test, vi } from "vitest";
import { type Environment, resolveExecutable } from "../src/index.js";
import { failureOf, memoryDisk } from "./models/disk.js";

function find(paths: string[], env: Environment, platform = "linux"): string {
  const fs = memoryDisk(Object.fromEntries([...paths, "/work/file"].map((path) => [path, ""])), platform);
  return resolveExecutable({ command: "agent", cwd: "/work", env, platform, fs }).path;
}

test.each([
  ".local/bin",
  ".volta/bin",
  ".bun/bin",
  ".local/share/pnpm",
  ".nvm/versions/node/v22.1.0/bin",
  ".local/share/fnm/node-versions/v22.1.0/installation/bin",
  ".asdf/installs/nodejs/22.1.0/bin",
  ".local/share/mise/shims",
  "../linuxbrew/.linuxbrew/bin",
])("~/%s is searched for its own home alone", (folder) => {
  const file = `/home/me/${folder}/agent`.replace("me/../", "");
  expect(find([file], { HOME: "/home/me" })).toBe(file);
  expect(failureOf(() => find([file], { HOME: "/tmp/throwaway" })).code).toBe("not-installed");
});

test("Homebrew on macOS counts for an account's home alone", () => {
  const file = "/opt/homebrew/bin/agent";
  expect(find([file], { HOME: "/Users/me" }, "darwin")).toBe(file);
  expect(failureOf(() => find([file], { HOME: "/var/folders/x" }, "darwin")).code).toBe("not-installed");
});

test("the newest version wins, unless one is selected", () => {
  const files = ["v8.17.0", "v22.10.0", "v22.9.0"].map(
    (version) => `/nvm/versions/node/${version}/bin/agent`,
  );
  expect(find(files, { NVM_DIR: "/nvm" })).toBe(files[1]);
  expect(find(files, { NVM_DIR: "/nvm", NVM_BIN: "/nvm/versions/node/v8.17.0/bin" })).toBe(files[0]);
});

test("empty and relative variables never lead into the working folder", () => {
  const env = { PATH: ":/usr/bin:", HOME: "", BUN_INSTALL: "." };
  expect(failureOf(() => find(["/work/agent", "/work/bin/agent"], env)).searched).toEqual(["/usr/bin"]);
});

test("a command on PATH costs one stat a folder, and no listing", () => {
  const disk = memoryDisk({ "/b/agent": "", "/work/file": "" }, "linux");
  const fs = { ...disk, kind: vi.fn((path: string) => disk.kind(path)), list: vi.fn(() => []) };
  const env = { PATH: "/a:/b:/c", HOME: "/home/me" };
  resolveExecutable({ command: "agent", cwd: "/work", env, platform: "linux", fs });
  expect(fs.kind.mock.calls.flat()).toEqual(["/work", "/a/agent", "/b/agent"]);
  expect(fs.list).not.toHaveBeenCalled();
});
