import { RollcallError, RpcError, TurnError } from "@rollcall/acp-client";
import { byteSizeOf } from "@rollcall/helpers";
import * as z from "zod/mini";
import { asRollcallError } from "../boundary.js";

/** A `RollcallError` on the wire, or in a log. */
export type WireError = Partial<ReturnType<TurnError["toJSON"]>> & {
  code: string;
  message: string;
  name?: string;
};

/** Loose, so that every detail that our own client gave the error arrives. */
export const wireError: z.ZodMiniType<WireError> = z.looseObject({
  code: z.string(),

  message: z.string(),
});

/** The JSON-RPC code of an error whose `data` is a `WireError`. */
const carried = 1;

export function toWire(thrown: unknown): WireError {
  const error = asRollcallError(thrown, "handler-failed");
  return { ...error.toJSON(), name: error.name };
}

/** A log has the turn's partial result in its other records. */
export function toStoredError(thrown: unknown): WireError {
  return { ...toWire(thrown), partial: undefined };
}

export function fromWire({ name, code, message, partial, ...details }: WireError): RollcallError {
  if (name === "RpcError" && details.rpc) return new RpcError(details.rpc.code, message, details.rpc);
  const error = new RollcallError(code, message, details);
  return partial ? new TurnError(error, partial) : error;
}

export function errorToRpc(thrown: unknown): RpcError {
  const data = toWire(thrown);
  // The caller has folded a partial result of its own, which serves in place of a very large one.
  if (byteSizeOf(data.partial) > 2 ** 24) data.partial = undefined;
  return new RpcError(carried, data.message, { data });
}

export function errorFromRpc(error: unknown): unknown {
  if (!(error instanceof RpcError) || error.rpc.code !== carried) return error;
  const { data } = wireError.safeParse(error.rpc.data);
  return data ? fromWire(data) : error;
}
