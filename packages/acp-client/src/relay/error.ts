import { RollcallError, RpcError } from "@rollcall/acp-transport";
import type { Link } from "../agent/link.js";

/** The agent's own error with its credentials masked. One that asks for a login also says how to log in. */
export function relayedError(link: Link, error: unknown, method: string): unknown {
  const explained = link.explain(error, method);
  if (!(error instanceof RpcError && explained instanceof RollcallError)) return error;
  if (explained.code === "auth-required") return explained;
  return new RpcError(error.rpc.code, link.peer.mask(error.message), { method, data: explained.rpc?.data });
}
