import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type {
  CreateTerminalResponse,
  TerminalExitStatus,
  TerminalOutputResponse,
} from "@agentclientprotocol/sdk";
import { type ChildHandle, RpcError } from "@rollcall/acp-transport";
import { type Fields, messageOf, rpcCodes, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import { after } from "../agent/timeouts.js";
import { type GatedScope, permissionDenied } from "../permissions/gate.js";
import type { BridgeAction } from "../permissions/grants.js";
import { absolutePath } from "../permissions/paths.js";
import { joinWords, splitLeadingCd, unwrapShell } from "../permissions/shell/words.js";
import type { TerminalView } from "../tools/call-state.js";
import { defaultOutputBytes, OutputTail } from "../tools/output-tail.js";
import { each, maybe, paramsOf } from "../wire/lenient.js";

const mostOutputBytes = 16 * 2 ** 20;

const createParams = z.object({
  command: z.string().check(z.minLength(1)),
  args: z.nullish(z.array(z.string())),
  env: each(z.object({ name: z.string(), value: z.string() })),
  cwd: maybe(z.string()),
  outputByteLimit: maybe(z.number().check(z.gte(0))),
});

/** The terminal bridge of one session. */
export class Terminals {
  readonly #session: GatedScope;
  readonly #byId = new Map<string, { terminal: Terminal; turn: object | undefined }>();
  readonly #ended = new EndedTerminals((id) => void this.release({ terminalId: id }).catch(() => {}));
  #created = 0;
  #closed = false;

  constructor(session: GatedScope) {
    this.#session = session;
  }

  async create(params: Fields, signal: AbortSignal): Promise<CreateTerminalResponse> {
    const { feed, gate, context, withdrawals } = this.#session;
    const { command, outputByteLimit = defaultOutputBytes, ...request } = paramsOf(createParams, params);
    const args = request.args ?? [];
    const cwd = absolutePath(request.cwd ?? ".", this.#session.cwd);
    const env = Object.fromEntries(request.env.map(({ name, value }) => [name, value]));
    const action = this.#actionToJudge(args.length > 0 ? joinWords([command, ...args]) : command, cwd, env);
    const { turn } = feed;

    const refusal = await gate.refusalOf(action, params, signal);
    if (refusal) throw permissionDenied(refusal);
    const child = await context.link.peer
      .spawnTerminal({ command, args, cwd, env, shell: args.length === 0 })
      .catch((error: unknown) => Promise.reject(new RpcError(rpcCodes.internalError, messageOf(error))));

    const terminalId = `terminal-${++this.#created}`;
    const output = new OutputTail(Math.min(Math.floor(outputByteLimit), mostOutputBytes));
    const terminal = new Terminal(
      child,
      feed.tools.terminal(terminalId, { output, command: action.command }),
    );
    this.#byId.set(terminalId, { terminal, turn });
    void terminal.exited.then(() => this.#ended.add(terminalId, output));
    if (this.#closed || withdrawals.some((each) => each?.aborted)) await terminal.end();
    return { terminalId };
  }

  output(params: Fields): TerminalOutputResponse {
    const { view, exitStatus } = this.#find(params);
    return { ...view.output.read(), exitStatus };
  }

  waitForExit(params: Fields): Promise<TerminalExitStatus> {
    return this.#find(params).exited;
  }

  async kill(params: Fields): Promise<object> {
    await this.#find(params).end();
    return {};
  }

  async release(params: Fields): Promise<object> {
    await this.#find(params).end();
    this.#byId.delete(params.terminalId as string);
    return {};
  }

  /** Their output stays readable, since the agent may still ask for it. */
  async stopTurn(turn: object): Promise<void> {
    const entries = [...this.#byId.values()].filter((entry) => entry.turn === turn);
    await Promise.all(entries.map(({ terminal }) => terminal.end()));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(Array.from(this.#byId.values(), ({ terminal }) => terminal.end()));
  }

  /** The command as the model gave it, without the shell, the `cd` and the variables that the agent adds to each. */
  #actionToJudge(whole: string, cwd: string, env: Record<string, string>): BridgeAction {
    const line = unwrapShell(whole);
    const { dir, rest } = splitLeadingCd(line);
    const command = dir !== undefined && absolutePath(dir, cwd) === cwd ? rest : line;
    const { commandVariables = [] } = this.#session.context.link.dialect;
    const variables = Object.entries(env).filter(
      ([name, value]) => !commandVariables.includes(name) && process.env[name] !== value,
    );
    return withoutUndefined({
      kind: "execute",
      title: command,
      command,
      cwd: cwd === this.#session.cwd ? undefined : cwd,
      env: variables.length > 0 ? Object.fromEntries(variables) : undefined,
      paths: [],
      diffs: [],
    });
  }

  #find({ terminalId }: Fields): Terminal {
    const found = this.#byId.get(terminalId as string);
    if (found) return found.terminal;
    throw new RpcError(
      rpcCodes.resourceNotFound,
      `Resource not found: no terminal ${JSON.stringify(terminalId)}`,
    );
  }
}

const mostTerminals = 512;
const mostCharacters = 16 * 2 ** 20;

/** An agent may never release a terminal. So the oldest that have ended lose their output, and later all else. */
class EndedTerminals {
  readonly #release: (id: string) => void;
  readonly #ids: string[] = [];
  readonly #outputs: { output: OutputTail; size: number }[] = [];
  #characters = 0;

  constructor(release: (id: string) => void) {
    this.#release = release;
  }

  add(id: string, output: OutputTail): void {
    const size = output.read().output.length;
    this.#outputs.push({ output, size });
    this.#characters += size;
    while (this.#outputs.length > mostTerminals || this.#characters > mostCharacters) {
      const oldest = this.#outputs.shift();
      oldest?.output.discard();
      this.#characters -= oldest?.size ?? 0;
    }
    if (this.#ids.push(id) > mostTerminals) this.#release(this.#ids.shift() ?? id);
  }
}

const drainMs = 200;
const killGraceMs = 1000;

/** One command of the terminal bridge. */
class Terminal {
  readonly view: TerminalView;
  readonly exited: Promise<TerminalExitStatus>;
  exitStatus: TerminalExitStatus | undefined;
  readonly #child: ChildHandle;
  #ending: Promise<void> | undefined;

  constructor(child: ChildHandle, view: TerminalView) {
    this.#child = child;
    this.view = view;
    child.stdin.on("error", () => {}).end();
    const streams = [child.stdout, child.stderr].flatMap((stream) => stream ?? []);
    this.exited = this.#awaitExit(Promise.allSettled(streams.map((stream) => this.#collect(stream))));
  }

  /** Ends the command and whatever it started. */
  end(): Promise<void> {
    this.#ending ??= this.#child
      .terminate({ graceMs: killGraceMs })
      .catch(() => {})
      .then(() => this.#dropPipes());
    return this.#ending;
  }

  /** A process that is out of our reach may still hold them, which would keep the host alive. */
  #dropPipes(): void {
    void this.exited.then(() => {
      this.#child.stdout.destroy();
      this.#child.stderr?.destroy();
    });
  }

  #collect(stream: Readable): Promise<void> {
    stream.setEncoding("utf8").on("data", (text: string) => this.view.output.append(text));
    return finished(stream);
  }

  async #awaitExit(drained: Promise<unknown>): Promise<TerminalExitStatus> {
    const { code, signal } = await this.#child.exited;
    // A background child can hold the pipes open for ever.
    await new Promise<void>((resolve) => {
      const stop = after(drainMs, () => setImmediate(resolve));
      void drained.then(stop).then(resolve);
    });
    this.view.exitCode = code ?? undefined;
    this.exitStatus = { exitCode: code, signal };
    return this.exitStatus;
  }
}
