import { RollcallError, RpcError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/helpers";

const shownStderr = 2000;

export function hasRpcCode(error: unknown, code: number): boolean {
  return error instanceof RpcError && error.rpc.code === code;
}

/** Puts all that one of our errors knows in the message, since that is all that many editors show. */
export function toRpcError(error: unknown): unknown {
  // The peer itself answers a withdrawn request.
  if (!(error instanceof RollcallError) || error instanceof RpcError || error.code === "aborted")
    return error;
  const { code, message, hint, stderr, exit, engine, rpc } = error;
  const text = [message, hint, stderr?.trim().slice(-shownStderr)].filter(Boolean).join("\n");
  const number = code === "auth-required" ? rpcCodes.authRequired : (rpc?.code ?? rpcCodes.internalError);
  return new RpcError(number, text, { data: rpc?.data ?? { code, engine, exit, stderr, hint } });
}
