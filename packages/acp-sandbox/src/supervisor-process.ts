import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { realPath } from "@rollcall/acp-client/internal";
import type { FromSupervisor, Plan, ProtectedPath, ToSupervisor } from "./messages.js";
import { isAtOrUnder } from "./paths.js";
import { removePlaceholders } from "./placeholders.js";

/** This path is right from the source, from the built package and from the bundled command. */
export const programsFolder: string = fileURLToPath(new URL("../dist/sandbox", import.meta.url));

/** What the runtime reads, such as the user's own proxy. */
const inherited = /^(HOME|(HTTPS?|ALL|NO)_PROXY|JAVA_TOOL_OPTIONS)$/i;
const keptOfStderr = 2000;

/** Holds the proxy's sockets, and in `tmp` the sandbox's temporary files. */
export async function createPrivateFolder(): Promise<string> {
  // A socket's path must be short, and the runtime puts it on a command line unquoted.
  const parent = /^[\w./-]{1,40}$/.test(tmpdir()) ? tmpdir() : "/tmp";
  const folder = await realpath(await mkdtemp(join(parent, "rollcall-sandbox-")));
  await mkdir(join(folder, "tmp"));
  return folder;
}

/** `npx` puts the workspace's `node_modules/.bin` on PATH, where an earlier agent could have left a `bwrap`. */
function trustedPath({ workspace, writable }: Plan): string {
  const isTrusted = (folder: string) =>
    isAbsolute(folder) &&
    ![workspace, ...writable].some((root) => root !== "/" && isAtOrUnder(realPath(folder), root));
  return (process.env.PATH ?? "").split(":").filter(isTrusted).join(":");
}

/** The caller's end of the supervisor. Its stdin and stdout are those of the program inside the sandbox. */
export class SupervisorProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once nothing is left of the sandbox. */
  readonly ended: Promise<void>;
  /** The sandbox's outermost process. Killing it ends the sandbox. */
  pid: number | undefined;
  /** Why it did not start, as far as is known. */
  failure = "";
  #placeholders: ProtectedPath[] = [];
  readonly #awaitingAllowed: (() => void)[] = [];

  constructor(plan: Plan, folder: string, onBlocked: (host: string, port: number) => void) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name)));
    // Not started through `spawnLocal`, whose guard would kill it before it can clean up after a killed caller.
    this.child = spawn(process.execPath, [join(programsFolder, "supervisor.cjs"), folder], {
      // The runtime protects a list of its own in this folder. The plan has the one list that counts.
      cwd: folder,
      env: { ...env, PATH: trustedPath(plan), TMPDIR: folder },
      stdio: ["pipe", "pipe", "pipe", "ipc"],
      detached: true,
    }) as ChildProcessWithoutNullStreams;
    const note = (text: string) => {
      this.failure = (this.failure + text).slice(-keptOfStderr);
    };
    this.child.stdin.on("error", () => {});
    this.child.stderr.setEncoding("utf8").on("data", note);
    this.child.on("error", (error) => note(error.message));
    this.child.on("message", (message: FromSupervisor) => {
      if (message.type === "blocked") onBlocked(message.host, message.port);
      else if (message.type === "allowed") this.#awaitingAllowed.shift()?.();
      else if (message.type === "failed") note(message.message);
      else [this.pid, this.#placeholders] = [message.pid, message.placeholders];
    });
    this.ended = new Promise<number | null>((resolve) => this.child.once("close", resolve)).then((code) =>
      code === 0 ? undefined : this.#cleanUpAfterCrash(folder),
    );
    this.send({ type: "start", plan, command: [process.execPath, join(programsFolder, "inside.cjs")] });
  }

  send(message: ToSupervisor): void {
    if (this.child.connected) this.child.send(message, () => {});
  }

  async allowHosts(hosts: string[]): Promise<void> {
    this.send({ type: "allow", hosts });
    await Promise.race([this.ended, new Promise<void>((resolve) => this.#awaitingAllowed.push(resolve))]);
  }

  stop(): Promise<void> {
    this.send({ type: "stop" });
    this.child.stdout.resume();
    return this.ended;
  }

  async #cleanUpAfterCrash(folder: string): Promise<void> {
    try {
      // The proxy's relay is in its process group.
      if (this.child.pid !== undefined) process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // None of the group is left.
    }
    await removePlaceholders(this.#placeholders, folder);
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}
