import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { realPath } from "@rollcall/acp-client/internal";
import { isAtOrUnder } from "./access.js";
import { attempt } from "./attempt.js";
import type { FirstSearch, FromSupervisor, Plan, ToSupervisor } from "./messages.js";
import { parentProxy } from "./plan/hosts.js";

/**
 * This path is right from the source, from the built package and from the bundled command.
 * Next.js would take a `new URL` for an import, and fail on a folder.
 */
export const programsFolder: string = join(fileURLToPath(import.meta.url), "../../dist/sandbox");

/** What the runtime reads, such as the certificates for the user's own proxy. */
const inherited = /^(HOME|NO_PROXY|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|SSL_CERT_(FILE|DIR))$/i;
const keptOfStderr = 2000;

/** Holds the proxy's sockets, and in `tmp` the sandbox's temporary files. */
export async function createPrivateFolder(): Promise<string> {
  // A socket's path must be short, and the runtime puts it on a command line unquoted.
  const parent = /^[\w./-]{1,40}$/.test(tmpdir()) ? tmpdir() : "/tmp";
  const folder = await realpath(await mkdtemp(join(parent, "rollcall-sandbox-")));
  await Promise.all([mkdir(join(folder, "tmp")), mkdir(startFolderIn(folder))]);
  return folder;
}

/** The runtime protects a list of its own below the folder that it starts in. The plan has the one list that counts. */
export function startFolderIn(folder: string): string {
  return join(folder, "empty");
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
  /** Why it did not start, as far as is known. */
  failure = "";
  /** The sandbox's private folder, which the agent can read. */
  readonly folder: string;
  readonly #awaitingDone: (() => void)[] = [];
  #job: { plan: Plan; onMessage(this: void, message: FromSupervisor): void } | undefined;
  #started: Extract<FromSupervisor, { type: "started" }> | undefined;

  /** It loads while the plan is made. */
  constructor(folder: string) {
    this.folder = folder;
    this.child = this.#spawn();
    this.ended = closeOf(this.child).then((code) => (code === 0 ? undefined : this.#cleanUpAfterCrash()));
  }

  start(plan: Plan, search: FirstSearch, onMessage: (message: FromSupervisor) => void): void {
    this.#job = { plan, onMessage };
    const command = [process.execPath, join(programsFolder, "inside.cjs")];
    send(this.child, { type: "start", plan, search, path: trustedPath(plan), command });
  }

  /** The sandbox's outermost process. Killing it ends the sandbox. */
  get pid(): number | undefined {
    return this.#started?.pid;
  }

  /** Resolves once the supervisor has done it, or has ended. */
  async ask(message: Extract<ToSupervisor, { type: "allow" | "verify" | "sweep" }>): Promise<void> {
    send(this.child, message);
    await Promise.race([this.ended, new Promise<void>((resolve) => this.#awaitingDone.push(resolve))]);
  }

  stop(): Promise<void> {
    send(this.child, { type: "stop" });
    this.child.stdout.resume();
    return this.ended;
  }

  #spawn(): ChildProcessWithoutNullStreams {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name)));
    // Not started through `spawnLocal`, whose guard would kill it before it can clean up after a killed caller.
    const child = spawn(process.execPath, [join(programsFolder, "supervisor.cjs"), this.folder], {
      cwd: startFolderIn(this.folder),
      env: { ...env, ...parentProxy(process.env).env, TMPDIR: this.folder },
      stdio: ["pipe", "pipe", "pipe", "ipc"],
      detached: true,
    }) as ChildProcessWithoutNullStreams;
    const note = (text: string) => {
      this.failure = (this.failure + text).slice(-keptOfStderr);
    };
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", note);
    child.on("error", (error) => note(error.message));
    child.on("message", (message: FromSupervisor) => {
      if (message.type === "done") this.#awaitingDone.shift()?.();
      else if (message.type === "failed") note(message.message);
      else if (message.type === "started") this.#started = message;
      else this.#job?.onMessage(message);
    });
    return child;
  }

  async #cleanUpAfterCrash(): Promise<void> {
    const { pid } = this.child;
    // The proxy's relay is in its process group.
    if (pid !== undefined) attempt(() => process.kill(-pid, "SIGKILL"));
    if (this.#started && this.#job) {
      const [{ original, firstPid }, { plan }] = [this.#started, this.#job];
      const successor = this.#spawn();
      send(successor, { type: "recover", plan, path: trustedPath(plan), original, firstPid });
      await closeOf(successor);
    }
    await rm(this.folder, { recursive: true, force: true }).catch(() => {});
  }
}

function send(child: ChildProcess, message: ToSupervisor): void {
  if (child.connected) child.send(message, () => {});
}

function closeOf(child: ChildProcess): Promise<number | null> {
  return new Promise((resolve) => child.once("close", resolve));
}
