import { constants } from "node:buffer";
import { type Peer, type PeerHandlers, type PeerOptions, RollcallError } from "@rollcall/acp-transport";
import { byteSizeOf, methodNotFound } from "@rollcall/helpers";
import { checked } from "../boundary.js";
import type { Schema } from "../setup/plugins/plugin.js";
import { errorFromRpc, errorToRpc } from "./errors.js";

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
