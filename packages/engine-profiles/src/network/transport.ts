import { createHttpStream } from "@agentclientprotocol/sdk/experimental/http-client";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { type MessageTransport, RollcallError } from "@rollcall/acp-client";
import { messageOf, textAt } from "@rollcall/helpers";
import { WebSocket } from "ws";

interface Server {
  url: URL;
  label: string;
  token: string | undefined;
  maxBytes: number | undefined;
}

const defaultMaxBytes = 128 * 1024 * 1024;

/** The official SDK's transports, with no redirects, and with errors that name their cause. */
export function openTransport(server: Server): MessageTransport {
  const { url, token, maxBytes = defaultMaxBytes } = server;
  const headers: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
  return url.protocol.startsWith("ws")
    ? createWebSocketStream(url.href, { headers, WebSocket: socketClassFor(server, maxBytes) })
    : createHttpStream(url.href, { headers, fetch: fetchFor(server), maxMessageBytes: maxBytes });
}

function fetchFor(server: Server): typeof fetch {
  let hasAnswered = false;
  return async (url, init) => {
    const response = await fetch(url, { ...init, redirect: "manual" }).catch((cause: unknown) => {
      throw init?.signal?.aborted ? cause : unreachable(server, cause);
    });
    const { ok, status } = response;
    // Once connected, the SDK knows which other statuses fail one request and which end the connection.
    const isFatal = !ok && (!hasAnswered || status < 400 || status === 401);
    hasAnswered = true;
    if (!isFatal) return response;
    await response.body?.cancel();
    throw refusal(server, status);
  };
}

/** Node 20 has no WebSocket of its own, and later ones do not tell why a connection was refused. */
function socketClassFor(server: Server, maxPayload: number) {
  return class extends WebSocket {
    constructor(url: string, protocols?: string | string[], options?: object) {
      super(url, protocols, { ...options, maxPayload, followRedirects: false });
      // The SDK stops listening at the first error.
      this.on("error", () => {});
    }

    override emit(event: string | symbol, ...args: unknown[]): boolean {
      if (event !== "error") return super.emit(event, ...args);
      const status = /^Unexpected server response: (\d+)/.exec(messageOf(args[0]))?.[1];
      return super.emit(event, status ? refusal(server, Number(status)) : unreachable(server, args[0]));
    }
  };
}

function unreachable({ label }: Server, cause: unknown): RollcallError {
  // `fetch` says only that it failed, and a name with several addresses fails with a code and no message.
  const reason =
    textAt(cause, "cause", "message") ||
    textAt(cause, "cause", "code") ||
    messageOf(cause) ||
    textAt(cause, "code");
  const hint = "Check the address, and that the agent's server is running.";
  return new RollcallError("unreachable", `The connection to ${label} failed: ${reason}`, {
    engine: label,
    hint,
  });
}

function refusal({ label, token }: Server, status: number): RollcallError {
  const error = (code: string, what: string, hint: string) =>
    new RollcallError(code, `${label} ${what} (HTTP ${status})`, { engine: label, hint });
  if (status === 401 || status === 403) {
    const what = token ? "refused the token" : "needs a token";
    return error(
      "auth-required",
      what,
      "Put the token that its server was started with in ROLLCALL_AGENT_TOKEN.",
    );
  }
  if (status >= 300 && status < 400)
    return error(
      "unreachable",
      "answered with a redirect",
      "Redirects are never followed. Give the final URL.",
    );
  return error(
    "unreachable",
    "does not serve ACP at this address",
    "Check the URL's path, such as /acp, and its scheme.",
  );
}
