import { RollcallError, RpcError, TurnError, type TurnResult } from "@rollcall/acp-client";
import * as z from "zod/mini";
import { asRollcallError } from "../../boundary.js";
import { maybe, passedOn } from "./shapes.js";

/** A `RollcallError` on the wire. */
export type WireError = ReturnType<RollcallError["toJSON"]> & { name?: string; partial?: TurnResult };

export const wireError: z.ZodMiniType<WireError> = z.object({
  name: maybe(z.string()),
  code: z.string(),
  message: z.string(),
  engine: maybe(z.string()),
  hint: maybe(z.string()),
  stderr: maybe(z.string()),
  exit: maybe(z.object({ code: z.nullable(z.number()), signal: z.nullable(z.string()) })),
  rpc: maybe(z.object({ code: z.number(), method: maybe(z.string()), data: maybe(z.unknown()) })),
  partial: maybe(passedOn<TurnResult>()),
});

/** The JSON-RPC code of an error whose `data` is a `WireError`. */
const carried = 1;

export function toWire(thrown: unknown): WireError {
  const error = asRollcallError(thrown, "handler-failed");
  return {
    ...error.toJSON(),
    name: error.name,
    partial: error instanceof TurnError ? error.partial : undefined,
  };
}

export function fromWire({ name, code, message, partial, ...details }: WireError): RollcallError {
  if (name === "RpcError" && details.rpc) return new RpcError(details.rpc.code, message, details.rpc);
  const error = new RollcallError(code, message, details);
  return partial ? new TurnError(error, partial) : error;
}

export function errorToRpc(thrown: unknown): RpcError {
  const data = toWire(thrown);
  return new RpcError(carried, data.message, { data });
}

export function errorFromRpc(error: unknown): unknown {
  if (!(error instanceof RpcError) || error.rpc.code !== carried) return error;
  const { data } = wireError.safeParse(error.rpc.data);
  return data ? fromWire(data) : error;
}
