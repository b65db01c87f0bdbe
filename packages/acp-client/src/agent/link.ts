import { type ChildPeer, type ErrorCode, RollcallError, RpcError } from "@rollcall/acp-transport";
import { listAt, secretsOfSettings } from "@rollcall/helpers";
import type { AuthMethod, Timeouts } from "../types/agent.js";
import type { Dialect } from "../types/dialect.js";
import { Flow } from "./flow.js";
import { adviceForRpcError, describeRpcError, isAuthFailure, type RetryAdvice } from "./rpc-failure.js";
import { RequestWatch, seconds } from "./timeouts.js";

export interface LinkOptions {
  label: string;
  dialect: Dialect;
  timeouts: Required<Timeouts>;
  /** A count that moves with each frame, or nothing while we owe the agent an answer. */
  activity: () => number | undefined;
}

/** The line to one agent: requests that time out, and errors that say who failed and why. */
export class Link {
  readonly peer: ChildPeer;
  readonly flow: Flow;
  readonly label: string;
  readonly dialect: Dialect;
  readonly timeouts: Required<Timeouts>;
  authMethods: readonly AuthMethod[] = [];
  /** Why the agent is gone, once it is. */
  ended: RollcallError | undefined;
  readonly #requests: RequestWatch;
  readonly #endListeners = new Set<(reason: RollcallError) => void>();

  constructor(peer: ChildPeer, options: LinkOptions) {
    this.peer = peer;
    this.flow = new Flow(peer);
    this.label = options.label;
    this.dialect = options.dialect;
    this.timeouts = options.timeouts;
    this.#requests = new RequestWatch(options.activity);
    void peer.closed.then((reason) => {
      this.ended = reason;
      this.#requests.end();
      for (const listener of this.#endListeners) listener(reason);
    });
  }

  /** Unlike `closed.then`, this can be undone, so a long-lived agent keeps nothing of past turns. */
  onEnd(listener: (reason: RollcallError) => void): () => void {
    this.#endListeners.add(listener);
    if (this.ended) listener(this.ended);
    return () => this.#endListeners.delete(listener);
  }

  call(
    method: string,
    params: unknown,
    limitMs: number = this.timeouts.requestMs,
    signal?: AbortSignal,
  ): Promise<unknown> {
    // An agent may quote a server's settings in an error, or in its log.
    for (const server of listAt(params, "mcpServers")) this.peer.addSecrets(secretsOfSettings(server));
    return new Promise((resolve, reject) => {
      const stopReading = this.flow.keepReading();
      const stopWatching = this.#requests.watch(limitMs, () =>
        settle(
          reject,
          this.error("timeout", `did not answer ${method}, and was silent for ${seconds(limitMs)}.`),
        ),
      );
      let settled = false;
      function settle(finish: (value: unknown) => void, value: unknown): void {
        if (settled) return;
        settled = true;
        stopWatching();
        stopReading();
        finish(value);
      }
      this.peer.request(method, params, signal && { signal }).then(
        (result) => settle(resolve, result),
        (error: unknown) => settle(reject, this.explain(error, method)),
      );
    });
  }

  /** `predicate` continues a sentence that begins with the engine's label. */
  error(
    code: ErrorCode,
    predicate: string,
    details: Pick<Partial<RollcallError>, "hint" | "cause" | "rpc"> & RetryAdvice = {},
  ): RollcallError {
    const { peer, label, dialect, authMethods } = this;
    const { stderr } = peer.tails();
    const hint =
      code === "auth-required"
        ? (dialect.explainAuthFailure?.(predicate) ?? loginHint(dialect, authMethods))
        : details.hint;
    return new RollcallError(code, peer.mask(`${label} ${predicate}`), {
      ...details,
      engine: label,
      hint: addWithheldHint(hint, { code, text: `${predicate}\n${stderr}` }, dialect, peer.withheld),
      stderr: stderr || undefined,
      retryable: code === "auth-required" ? false : details.retryable,
    });
  }

  /** Our own refusal of a call, for which the agent's stderr is beside the point. */
  refusal(code: "unsupported" | "invalid-option" | "closed", predicate: string): RollcallError {
    return new RollcallError(code, `${this.label} ${predicate}`, { engine: this.label });
  }

  /** Turns the agent's JSON-RPC error into one of ours, and leaves any other error as it is. */
  explain(error: unknown, method: string): unknown {
    if (!(error instanceof RpcError)) return error;
    const rpc = { code: error.rpc.code, method, data: this.#masked(error.rpc.data) };
    return isAuthFailure(error)
      ? this.error("auth-required", `needs a login or a valid key: ${describeRpcError(error)}`, { rpc })
      : this.error("agent-error", `failed at ${method}: ${describeRpcError(error)}`, {
          rpc,
          ...adviceForRpcError(error),
        });
  }

  #masked(data: unknown): unknown {
    const maskText = (_key: string, value: unknown) =>
      typeof value === "string" ? this.peer.mask(value) : value;
    try {
      return data === undefined ? undefined : JSON.parse(JSON.stringify(data, maskText));
    } catch {
      // Nested too deeply to be copied, and so to be masked.
      return undefined;
    }
  }
}

function loginHint(
  { loginCommand, keyHint = "This agent takes no key from ROLLCALL_API_KEY." }: Dialect,
  authMethods: readonly AuthMethod[],
): string {
  const command = loginCommand ?? authMethods.find((method) => method.command)?.command;
  const ids = authMethods.map((method) => method.id).join(", ");
  const login = command
    ? `Log in with: ${command}`
    : `Log in with the agent's own program${ids && ` (${ids})`}.`;
  return `${login}\n${keyHint}`;
}

const mostNames = 12;

/** Adds to a failure's hint the withheld variables that the profile suspects, or that the agent itself named. */
function addWithheldHint(
  hint: string | undefined,
  failure: { code: string; text: string },
  { mayNeedVariable = () => failure.code === "auth-required" }: Dialect,
  withheld: readonly string[],
): string | undefined {
  const words = new Set(failure.text.match(/\w+/g));
  const suspects = withheld.filter(
    (name) => name !== "ROLLCALL_API_KEY" && (words.has(name) || mayNeedVariable(name)),
  );
  if (suspects.length === 0) return hint;
  const more = suspects.length > mostNames ? ` and ${suspects.length - mostNames} more` : "";
  const names = `${suspects.slice(0, mostNames).join(", ")}${more}`;
  const sentence = `These variables look like credentials and were withheld; pass one with --env NAME if it is needed: ${names}.`;
  return hint ? `${hint}\n${sentence}` : sentence;
}
