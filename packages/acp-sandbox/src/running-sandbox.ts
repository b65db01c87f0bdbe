import { copyFile, mkdtemp } from "node:fs/promises";
import { basename, join } from "node:path";
import { PassThrough } from "node:stream";
import type { FileAccess, Sandbox } from "@rollcall/acp-client";
import { realPath } from "@rollcall/acp-client/internal";
import {
  type ChildHandle,
  createPeer,
  type ExitStatus,
  type Peer,
  RollcallError,
  RpcError,
  type SpawnRequest,
} from "@rollcall/acp-transport";
import { type Fields, fieldsOf, messageOf, textOf, waitAtMost } from "@rollcall/helpers";
import { checkAccess, hiddenBy, isAtOrUnder } from "./access.js";
import type { Plan } from "./messages.js";
import type { Notices } from "./notices.js";
import { hostsOfUrls, loopbackPorts } from "./plan/hosts.js";
import type { Setup } from "./plan/plan.js";
import { cannotStart } from "./requirements.js";
import { remoteStream, StreamReceivers } from "./streams.js";
import type { SupervisorProcess } from "./supervisor-process.js";

const startLimitMs = 60_000;
/** The program inside can be stopped by the agent, so nothing waits for it for ever. */
const answerLimitMs = 6000;
/** The shell that starts the sandbox sets these for itself. */
const shellVariables = new Set(["PATH", "PWD", "OLDPWD", "SHLVL", "_"]);

const keptOfOutput = 300;

/** A command of the agent has the agent's variables, and so has ours already. */
function joined(theirs: string | undefined, ours: string): string {
  return theirs?.includes(ours) ? theirs : `${theirs ?? ""} ${ours}`.trim();
}

export class RunningSandbox implements Sandbox {
  readonly files: FileAccess = {
    read: async (path) => String(await this.#call("read", { path })),
    write: async (path, content) => {
      await this.#call("write", { path, content });
    },
  };
  readonly #supervisor: SupervisorProcess;
  readonly #plan: Plan;
  readonly #inside: Peer;
  readonly #outputs = new StreamReceivers();
  readonly #awaitingExit = new Map<unknown, (status: ExitStatus) => void>();
  readonly #forwarded = new Map<string, Promise<unknown>>();
  readonly #notices: Notices;
  #variables: Setup["variables"] = {};
  #options: Setup["options"] = {};
  #firstOnPath: string | undefined;
  #spawned = 0;

  constructor(supervisor: SupervisorProcess, plan: Plan, notices: Notices) {
    this.#supervisor = supervisor;
    this.#plan = plan;
    this.#notices = notices;
    this.#inside = createPeer({
      label: "The sandbox",
      input: supervisor.child.stdout,
      output: supervisor.child.stdin,
      onRequest: (_stream, params) => this.#outputs.receive(fieldsOf(params)),
      onNotification: (_exited, params) => this.#noteExit(fieldsOf(params)),
    });
    void this.#inside.closed.then(async () => {
      // The supervisor's last messages say why the processes ended.
      await supervisor.stop();
      this.#outputs.endAll();
      for (const id of this.#awaitingExit.keys()) this.#noteExit({ id, signal: "SIGKILL" });
    });
  }

  /** Resolves once processes can be started inside. On failure nothing is left. */
  async open({ variables, options, steps, firstOnPath }: Setup): Promise<this> {
    this.#firstOnPath = firstOnPath;
    try {
      const signal = AbortSignal.timeout(startLimitMs);
      const inside = await this.#inside.request("environment", {}, { signal }).catch(() => undefined);
      if (!inside) {
        await this.close();
        throw cannotStart(this.#supervisor.failure.trim() || "it did not answer");
      }
      const fromRuntime = Object.entries(inside as Record<string, string>).filter(
        ([name]) => !shellVariables.has(name),
      );
      this.#variables = {
        ...Object.fromEntries(fromRuntime.filter(([name]) => !(name in options))),
        ...variables,
      };
      for (const [name, value] of Object.entries(options)) {
        this.#options[name] = joined(textOf(fieldsOf(inside)[name]), value);
      }
      await Promise.all([
        this.#supervisor.ask({ type: "verify" }),
        this.#call("prepareCaches", { steps }),
        this.#forward(this.#plan.hosts),
      ]);
      if (this.#notices.failure) throw this.#notices.failure;
      return this;
    } catch (error) {
      await this.close();
      throw this.#notices.failure ?? error;
    }
  }

  readonly spawn = async (request: SpawnRequest): Promise<ChildHandle> => {
    const id = ++this.#spawned;
    const isAgent = request.purpose === "agent";
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    for (const [name, stream] of Object.entries({ stdout, stderr })) {
      let tail = "";
      this.#outputs.add(`${id}.${name}`, stream, (chunk) => {
        // A program can print an error's path and its cause in two writes.
        const text = chunk.toString();
        this.#notices.readOutput(text, request.cwd ?? this.#plan.workspace, tail);
        tail = (tail + text).slice(-keptOfOutput);
      });
    }
    const options = Object.entries(this.#options).map(
      ([name, ours]) => [name, joined(request.env[name], ours)] as const,
    );
    const env = { ...request.env, ...this.#variables, ...Object.fromEntries(options) };
    if (this.#firstOnPath && env.PATH) env.PATH = `${this.#firstOnPath}:${env.PATH}`;
    const exited = new Promise<ExitStatus>((resolve) => this.#awaitingExit.set(id, resolve));
    try {
      await this.#call("spawn", { id, request: { ...request, env } });
    } catch (error) {
      this.#awaitingExit.delete(id);
      for (const stream of [stdout, stderr]) stream.destroy();
      if (isAgent) await this.close();
      throw this.#notices.failure ?? error;
    }
    return {
      // A process's own id means nothing outside the sandbox.
      pid: isAgent ? this.#supervisor.pid : undefined,
      stdin: remoteStream(this.#inside, `${id}.stdin`),
      stdout,
      stderr,
      exited,
      terminate: async ({ graceMs }) => {
        const signal = AbortSignal.timeout(graceMs + answerLimitMs);
        await this.#inside.request("terminate", { id, graceMs }, { signal }).catch(() => this.close());
        if (!isAgent) return;
        // Its status follows its last output, and would be lost with the sandbox.
        await waitAtMost(answerLimitMs, exited);
        await this.close();
      },
    };
  };

  checkAccess(path: string, access: "read" | "write"): void {
    checkAccess(this.#plan, path, access);
  }

  async prepareSession({ folders, urls }: Parameters<Sandbox["prepareSession"]>[0]): Promise<void> {
    const { workspace, writable } = this.#plan;
    const outside = folders.find(
      (folder) => ![workspace, ...writable].some((root) => isAtOrUnder(realPath(folder), root)),
    );
    if (outside !== undefined && writable.includes(workspace)) {
      const message = `The session's folder ${outside} is outside the sandbox's workspace, ${workspace}`;
      const hint = `Start the agent in that folder, or add --allow-write ${outside}`;
      throw new RollcallError("invalid-option", message, { hint });
    }
    const hosts = await hostsOfUrls(urls);
    if (hosts.length === 0) return;
    await this.#supervisor.ask({ type: "allow", hosts });
    await this.#forward(hosts);
  }

  async share(path: string): Promise<string> {
    if (!hiddenBy(this.#plan, realPath(path))) return path;
    const copy = join(await mkdtemp(join(this.#supervisor.folder, "shared-")), basename(path));
    await copyFile(path, copy);
    return copy;
  }

  sweep(): Promise<void> {
    return this.#supervisor.ask({ type: "sweep" });
  }

  close(): Promise<void> {
    this.#inside.close();
    return this.#supervisor.stop();
  }

  async #forward(hosts: readonly string[]): Promise<void> {
    for (const { address, host, port } of loopbackPorts(hosts)) {
      const listening = this.#forwarded.get(address) ?? this.#call("forward", { host, port });
      this.#forwarded.set(address, listening);
      await listening.catch((error: unknown) => {
        const message = `${host}:${port} cannot be made reachable in the sandbox: ${messageOf(error)}`;
        const hint = "Move that server to a free port above 1023, other than 1080 and 3128.";
        throw new RollcallError("sandbox-unavailable", message, { hint });
      });
    }
  }

  #noteExit({ id, code, signal }: Fields): void {
    const status = { code: typeof code === "number" ? code : null, signal: textOf(signal) ?? null };
    this.#awaitingExit.get(id)?.(status);
    this.#awaitingExit.delete(id);
  }

  /** Rejects with the error as it was thrown inside. */
  #call(method: string, params: Fields): Promise<unknown> {
    return this.#inside.request(method, params).catch((error: unknown) => {
      if (!(error instanceof RpcError)) throw error;
      const { code, hint, isOurs } = fieldsOf(error.rpc.data);
      throw isOurs
        ? new RollcallError(String(code), error.message, { hint: textOf(hint) })
        : Object.assign(new Error(error.message), { code });
    });
  }
}
