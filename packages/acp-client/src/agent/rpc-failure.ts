import type { RpcError } from "@rollcall/acp-transport";
import { fieldsOf, rpcCodes, textOf } from "@rollcall/acp-transport/internal";

const longestCause = 2000;

/** Agents put the real cause under `data`, each in its own place, behind a message such as "Internal error". */
function causeIn(data: unknown, depth = 0): string | undefined {
  if (typeof data === "string" || depth > 2) return textOf(data);
  const { details, message, error, reason } = fieldsOf(data);
  for (const place of [details, message, error, reason]) {
    const cause = place === undefined ? undefined : causeIn(place, depth + 1);
    if (cause) return cause;
  }
  return undefined;
}

export function describeRpcError({ message, rpc }: RpcError): string {
  const cause = causeIn(rpc.data);
  const whole = cause && !message.includes(cause) ? `${message}: ${cause}` : message;
  return whole.length > longestCause ? `${whole.slice(0, longestCause)}…` : whole;
}

/** ACP's own code, or a provider's 401 that the agent passed on. */
export function isAuthFailure(error: RpcError): boolean {
  const { code, data } = error.rpc;
  if (code === rpcCodes.authRequired || code === 401) return true;
  const { http_status, status, statusCode } = fieldsOf(data);
  if ([http_status, status, statusCode].includes(401)) return true;
  return code === rpcCodes.internalError && /(?:^|[\s(])401(?:[\s):,]|$)/.test(describeRpcError(error));
}
