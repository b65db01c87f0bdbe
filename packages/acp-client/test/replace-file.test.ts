import { spawnSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { localFiles } from "../src/bridges/local-files.js";
import { folder, onWindows } from "./support/rig.js";

describe.skipIf(onWindows)("a write of the file bridge (these need POSIX files and sh)", () => {
  it("keeps a file's mode, owner, links, BOM and CRLF", async () => {
    const root = folder({ script: "old", shared: "old and longer than the new" });
    const at = (name: string) => join(root, name);
    chmodSync(at("script"), 0o751);
    if (process.getuid?.() === 0) chownSync(at("script"), 1234, 1234);
    const { mode, uid, gid } = statSync(at("script"));
    symlinkSync("script", at("link"));
    linkSync(at("shared"), at("twin"));
    const text = "\uFEFFone\r\ntwo\r\n";
    for (const name of ["link", "shared"]) await localFiles.write(at(name), text);
    expect(["script", "twin"].map((name) => readFileSync(at(name), "utf8"))).toEqual([text, text]);
    expect(statSync(at("script"))).toMatchObject({ mode, uid, gid });
    expect(lstatSync(at("link")).isSymbolicLink()).toBe(true);
    expect(readdirSync(root)).toHaveLength(4);
  });

  it("leaves the old file whole when there is no room", () => {
    const root = folder({ plain: "old", linked: "old" });
    linkSync(join(root, "linked"), join(root, "twin"));
    const source = new URL("../src/bridges/local-files.ts", import.meta.url).href;
    const program = `const { localFiles } = await import(${JSON.stringify(source)});
      for (const path of process.argv.slice(1))
        await localFiles.write(path, "new".repeat(1e6)).catch((error) => console.log(error.code));`;
    // A limit on a file's size fails a write part of the way, as a full disk does.
    const node = [process.execPath, "--import", "tsx", "--input-type=module", "-e", program];
    const paths = ["plain", "linked", "new"].map((name) => join(root, name));
    const { stdout } = spawnSync("sh", ["-c", 'ulimit -f 1024; exec "$@"', "sh", ...node, ...paths], {
      encoding: "utf8",
    });
    expect(stdout).toBe("EFBIG\n".repeat(3));
    expect(readdirSync(root).map((name) => readFileSync(join(root, name), "utf8"))).toEqual([
      "old",
      "old",
      "old",
    ]);
  });
});
