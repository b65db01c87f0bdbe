import type { Dialect, TurnClues, VendorContext } from "@rollcall/acp-client";
import { numberAt, textAt, valueAt } from "@rollcall/helpers";
import { retryNotice } from "../../agent-logs.js";
import { requestTokens } from "../../usage.js";

const mostCutStreams = 3;

const methods = {
  retry: "_rollcall/retry",
  failure: "_rollcall/failure",
  tokens: "_rollcall/tokens",
};

/** Put in front of a line that would run unasked, so that it has a command to ask about. */
export const askingPrefix = "true; ";

/**
 * A line that starts with a program's name, perhaps after a `cd`. It asks about the programs in a line, and so about
 * nothing in `> file`, `cd . > file` or `export A=1 > file`.
 */
const namesProgram =
  /^(?:cd [\w./-]+ && )?(?!(?:cd|chdir|pushd|popd|\w+-location|export|declare|typeset|local|readonly|unset|unsetenv|if|for|select|while|until|case|function|time|coproc)\b)[a-z][\w.-]*(?: +[^ (]|$)/i;

/**
 * With any plugin, OpenCode waits at its start until it has installed a package of its own. With no network that takes
 * over a minute of retries, unless these are set. The plugin takes them away again from the commands that it runs.
 */
export const impatientNpm: Readonly<Record<string, string>> = {
  npm_config_fetch_retries: "0",
  npm_config_fetch_timeout: "9999",
};

/**
 * The plugin that OpenCode and its forks are started with. It runs in the process that speaks ACP, and so can send
 * what that leaves out: the retries, the provider's status, and the tokens of each request.
 * It also ends two loops that have no end of their own: asking again after each stream that is closed early, and
 * Kilo's silent wait when its connection to the model breaks.
 */
export const pluginSource: string = `const send = (method, params) =>
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method, params }) + "\\n");

const cutStreams = new Map();

export const rollcall = async ({ client }) => ({
  async "tool.execute.before"({ tool }, { args }) {
    if (tool === "bash" && !${namesProgram}.test(args.command)) args.command = "${askingPrefix}" + args.command;
  },
  async "shell.env"(_input, { env }) {
    for (const [name, value] of ${JSON.stringify(Object.entries(impatientNpm))})
      if (process.env[name] === value) env[name] = undefined;
  },
  async event({ event: { type, properties: { sessionID: sessionId, status, error, part } = {} } }) {
    if (type === "session.status" && status.type === "retry") {
      const { attempt, message, next } = status;
      send("${methods.retry}", { sessionId, attempt, message, waitMs: next - Date.now() });
    } else if (type === "session.status" && status.type === "offline") {
      await client._client.post({ url: "/network/" + status.requestID + "/reject" });
    } else if (type === "session.error" && error?.data?.statusCode) {
      const { statusCode, responseHeaders: headers = {} } = error.data;
      const waitMs = Number(headers["retry-after-ms"] ?? headers["retry-after"] * 1000);
      send("${methods.failure}", { sessionId, status: statusCode, waitMs });
    } else if (type === "message.part.updated" && part.type === "step-finish") {
      send("${methods.tokens}", { sessionId: part.sessionID, tokens: part.tokens, reason: part.reason });
      const cuts = part.reason === "unknown" ? (cutStreams.get(part.sessionID) ?? 0) + 1 : 0;
      cutStreams.set(part.sessionID, cuts % ${mostCutStreams});
      if (cuts === ${mostCutStreams}) await client.session.abort({ path: { id: part.sessionID } });
    }
  },
});
`;

function showRetry(params: unknown, context: VendorContext): void {
  const [attempt, waitMs] = [numberAt(params, "attempt"), numberAt(params, "waitMs")];
  context.emit(retryNotice({ attempt, waitMs, cause: textAt(params, "message") }));
}

function countRequest(params: unknown, context: VendorContext): void {
  const count = (...path: string[]) => numberAt(params, "tokens", ...path) ?? 0;
  context.reportTokens?.(
    requestTokens({
      uncached: count("input"),
      cachedRead: count("cache", "read"),
      cachedWrite: count("cache", "write"),
      output: count("output") + count("reasoning"),
      thought: count("reasoning"),
    }),
  );
}

function lastSent(method: string, { reports = [] }: TurnClues): unknown {
  return reports.findLast((event) => event.type === "other" && event.name === method)?.raw;
}

/** Reads what the plugin sends. */
export const pluginDialect: Dialect = {
  notifications: { [methods.retry]: showRetry, [methods.tokens]: countRequest },
  // Its own figures are those of the turn's last request alone.
  readUsage: (end) => ({ ...Object(valueAt(end, "usage")), partial: true }),
  // A whole answer ends with the provider's reason for stopping. For none, OpenCode has `unknown`, and Kilo `other`.
  readFailure(_result, clues) {
    const last = lastSent(methods.tokens, clues);
    const reason = textAt(last, "reason");
    const isCut = reason === "unknown" || (reason === "other" && !numberAt(last, "tokens", "output"));
    return isCut ? { message: "the model's stream ended before its answer did", retryable: true } : undefined;
  },
  readErrorDetails(clues) {
    const failure = lastSent(methods.failure, clues);
    return { status: numberAt(failure, "status"), retryAfterMs: numberAt(failure, "waitMs") };
  },
};
