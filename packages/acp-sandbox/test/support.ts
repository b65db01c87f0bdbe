import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "vitest";

export const onLinux: boolean = process.platform === "linux";

const trial = onLinux
  ? "socat -V && rg -V && bwrap --unshare-all --ro-bind / / --proc /proc true"
  : "socat -V && /usr/bin/sandbox-exec -p '(version 1) (allow default)' true";
/** Asked of the programs themselves, so that a fault in our own code fails the tests and cannot skip them. */
export const hasSandbox: boolean = spawnSync("sh", ["-c", trial]).status === 0;

/** With `REQUIRE_SANDBOX=1`, as in CI, a missing sandbox fails the test. */
export function skipWithoutSandbox(test: Pick<TestContext, "skip">): void {
  const needs =
    "It needs socat, and either macOS, or Linux with bubblewrap, ripgrep and the right to create namespaces";
  if (!hasSandbox && process.env.REQUIRE_SANDBOX) throw new Error(needs);
  test.skip(!hasSandbox, needs);
}

/** How a shell reports a write that the sandbox refuses. */
export const refused: RegExp = /Read-only|busy|not permitted/;

/** Starts one process that leaves its parent's session, and waits in another. */
export const detachedLine: string = `"${process.execPath}" -e 'child_process.spawn(process.execPath, ["-e", "setTimeout(() => {}, 6e5)"], { detached: true, stdio: "ignore" }).unref()'; echo detached; sleep 600`;

export interface Folders {
  root: string;
  home: string;
  workspace: string;
  outside: string;
  remove(this: void): void;
}

/** A throwaway home with a key in it, a git repository, and a folder beside them. */
export function makeFolders(): Folders {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "confined-")));
  // A space and brackets, which a shell or a pattern would take for something else.
  const [home, workspace, outside] = [`${root}/home`, `${root}/work [1]`, `${root}/outside`];
  for (const folder of [workspace, outside]) mkdirSync(folder);
  plant(`${home}/.ssh/id_ed25519`, "planted-key");
  git(workspace, "init");
  git(workspace, "commit", "--allow-empty", "--message=Start");
  return { root, home, workspace, outside, remove: () => rmSync(root, { recursive: true, force: true }) };
}

export function plant(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function git(cwd: string, ...args: string[]): string {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: process.env.PATH };
  return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" });
}

export interface CountingServer {
  port: number;
  url: string;
  requests: number;
  close(this: void): void;
}

export async function countingServer(): Promise<CountingServer> {
  const server = createServer((_request, response) => response.end(`answer ${++counting.requests}`));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const close = () => server.close().closeAllConnections();
  const counting: CountingServer = { port, url: `http://127.0.0.1:${port}`, requests: 0, close };
  return counting;
}

/** A shell line that asks a port of loopback for a page, directly or through the sandbox's proxy. */
export function fetchLine(port: number, via: "direct" | "proxy" = "direct"): string {
  const login = "$(echo $HTTP_PROXY | sed 's|http://||; s|@.*||; s|%3D|=|g; s|%2B|+|g; s|%2F|/|g')";
  const address =
    via === "direct"
      ? `TCP:127.0.0.1:${port}`
      : `PROXY:127.0.0.1:127.0.0.1:${port},proxyport=\${HTTP_PROXY##*:},proxyauth=${login}`;
  return `printf 'GET / HTTP/1.0\\r\\n\\r\\n' | socat -t 10 - "${address},shut-none"`;
}

/** The command lines of the processes whose arguments or environment hold this text. */
export function processesNaming(text: string): string[] {
  if (!onLinux) {
    const listing = execFileSync("ps", ["-AEww", "-o", "command="], { encoding: "utf8", maxBuffer: 2 ** 28 });
    return listing.split("\n").flatMap((line) => (line.includes(text) ? line.slice(0, 100) : []));
  }
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid))
    .flatMap((pid) => {
      try {
        const [line = "", env = ""] = ["cmdline", "environ"].map((name) =>
          readFileSync(`/proc/${pid}/${name}`, "utf8"),
        );
        return line.includes(text) || env.includes(text) ? line.replaceAll("\0", " ").slice(0, 100) : [];
      } catch {
        return [];
      }
    });
}
