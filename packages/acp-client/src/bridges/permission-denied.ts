import { RpcError } from "@rollcall/acp-transport";
import { rpcCodes } from "@rollcall/helpers";

/** ACP has no code for this, so the message carries it to the model. */
export function permissionDenied(reason: string): RpcError {
  return new RpcError(rpcCodes.internalError, `Permission denied: ${reason}.`);
}
