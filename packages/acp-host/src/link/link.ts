import { constants } from "node:buffer";
import { RollcallError, RpcError, TurnError } from "@rollcall/acp-client";
import type { Peer, PeerHandlers, PeerOptions } from "@rollcall/acp-transport";
import { byteSizeOf, methodNotFound } from "@rollcall/helpers";
import * as z from "zod/mini";
import { asRollcallError, checked, type Schema } from "../boundary.js";

const maxMessageMiB = 256;

/**
 * What a reader takes. The size is far above what a sender allows, so that no message can end the whole connection.
 * The depth of an agent's frames is limited where they are read.
 */
export const frameLimits: Pick<PeerOptions, "maxFrameBytes" | "maxFrameDepth"> = {
  maxFrameBytes: constants.MAX_STRING_LENGTH,
  maxFrameDepth: Number.POSITIVE_INFINITY,
};

/** What one side serves: each method's params and result. */
type Calls<Table> = { [Method in keyof Table]: [params: unknown, result: unknown] };

export type Contract<Table extends Calls<Table>> = {
  [Method in keyof Table]: [params: Schema<Table[Method][0]>, result: Schema<Table[Method][1]>];
};

export type Service<Table extends Calls<Table>> = {
  [Method in keyof Table]: (
    params: Table[Method][0],
    signal: AbortSignal,
  ) => Table[Method][1] | Promise<Table[Method][1]>;
};

/** The other side, typed by its contract. */
export interface Link<Table extends Calls<Table>> {
  call<Method extends keyof Table & string>(
    method: Method,
    params: Table[Method][0],
    signal?: AbortSignal,
  ): Promise<Table[Method][1]>;
  /** Calls without waiting for an answer, or learning of a failure. Returns about how many bytes it sent. */
  tell<Method extends keyof Table & string>(method: Method, params: Table[Method][0]): number;
}

export function linkTo<Table extends Calls<Table>>(contract: Contract<Table>, peer: Peer): Link<Table> {
  return {
    async call(method, params, signal) {
      checkSize(params);
      const result = await peer.request(method, params, { signal }).catch((error: unknown) => {
        throw errorFromRpc(error);
      });
      return checked(contract[method][1], result, `The answer to ${method}`);
    },
    tell(method, params) {
      const size = checkSize(params);
      peer.notify(method, params);
      return size;
    },
  };
}

/** Serves a contract. Each handler starts in wire order, with params that fit its schema. */
export function serve<Table extends Calls<Table>>(
  contract: Contract<Table>,
  service: Service<Table>,
): Required<Pick<PeerHandlers, "onRequest" | "onNotification">> {
  const never = new AbortController().signal;
  async function run(name: string, params: unknown, signal: AbortSignal): Promise<unknown> {
    if (!Object.hasOwn(contract, name)) throw methodNotFound(name);
    const method = name as keyof Table;
    try {
      const result = await service[method](checked(contract[method][0], params, `The call ${name}`), signal);
      checkSize(result);
      return result ?? null;
    } catch (error) {
      throw errorToRpc(error);
    }
  }
  return {
    onRequest: (method, params, { signal }) => run(method, params, signal),
    onNotification: (method, params) => void run(method, params, never).catch(() => {}),
  };
}

/** Throws for a message that is too large, which fails its own call or turn and no other. */
function checkSize(message: unknown): number {
  const size = byteSizeOf(message);
  if (size <= maxMessageMiB * 2 ** 20) return size;
  throw new RollcallError(
    "frame-too-large",
    `A message to or from a host or an owner is larger than ${maxMessageMiB} MiB`,
  );
}

/** A `RollcallError` on the wire, or in a log. */
export type WireError = Partial<ReturnType<TurnError["toJSON"]>> & {
  code: string;
  message: string;
  name?: string;
};

/** Loose, so that every detail that our own client gave the error arrives. */
export const wireError: z.ZodMiniType<WireError> = z.looseObject({ code: z.string(), message: z.string() });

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

function errorToRpc(thrown: unknown): RpcError {
  const data = toWire(thrown);
  // The caller has folded a partial result of its own, which serves in place of a very large one.
  if (byteSizeOf(data.partial) > 2 ** 24) data.partial = undefined;
  return new RpcError(carried, data.message, { data });
}

function errorFromRpc(error: unknown): unknown {
  if (!(error instanceof RpcError) || error.rpc.code !== carried) return error;
  const { data } = wireError.safeParse(error.rpc.data);
  return data ? fromWire(data) : error;
}
