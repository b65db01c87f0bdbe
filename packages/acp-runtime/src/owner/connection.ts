import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { RollcallError } from "@rollcall/acp-client";
import { createPeer } from "@rollcall/acp-transport";
import { thisProcess } from "../lock/holder.js";
import { findHolder } from "../lock/lock.js";
import { systemCode } from "../log/errors.js";
import type { LogFile } from "../log/names.js";
import { fromStoredError } from "../stream/follow-turn.js";
import type { StoredError } from "../types/events.js";
import { type OwnerAddress, readAddress } from "./address.js";
import { logFailed, type OwnerCalls, ownerVersion, type Reply } from "./contract.js";

const helloMs = 5_000;
/** An owner that is ending first gives its agent time to end. */
const endingMs = 20_000;

export interface OwnerConnection {
  address: OwnerAddress;
  hello: ReturnType<OwnerCalls["hello"]>;
  /** Fires on `close`, and when the owner cannot write its log. Its reason is the error. */
  ended: AbortSignal;
  call<Method extends keyof OwnerCalls>(
    this: void,
    method: Method,
    params: Parameters<OwnerCalls[Method]>[0],
    signal?: AbortSignal,
  ): Promise<ReturnType<OwnerCalls[Method]>>;
  close(): void;
}

/** Resolves with nothing if the conversation has no owner, or had one that was just ending. */
export async function connectToOwner(file: LogFile): Promise<OwnerConnection | undefined> {
  const deadline = Date.now() + endingMs;
  for (let address = await findOwner(file); address; address = await findOwner(file)) {
    if (address.version !== ownerVersion) {
      const message = `The owner of ${file.name} is of version ${address.version}, and this is ${ownerVersion}`;
      throw new RollcallError("owner-version", message, { hint: stopHint(file) });
    }
    try {
      return await open(file, address);
    } catch (error) {
      if (systemCode(error) === "owner-lost" && Date.now() < deadline) await delay(25);
      else throw unresponsive(file, address, error);
    }
  }
  return undefined;
}

/** Resolves with whether there was an owner, once it has ended. One that cannot be asked is ended by a signal. */
export async function stopOwner(file: LogFile): Promise<boolean> {
  const address = await findOwner(file);
  if (!address) return false;
  const hasEnded = async (withinMs: number) => {
    const deadline = Date.now() + withinMs;
    while ((await findHolder(file))?.pid === address.pid) {
      if (Date.now() > deadline) return false;
      await delay(25);
    }
    return true;
  };
  const connection =
    address.version === ownerVersion ? await open(file, address).catch(() => undefined) : undefined;
  await connection?.call("stop", {}, AbortSignal.timeout(helloMs)).catch(() => {});
  connection?.close();
  if (await hasEnded(connection ? endingMs : 0)) return true;

  const isHere = (await findHolder(file))?.machine === (await thisProcess()).machine;
  if (address.dedicated && isHere) {
    signalOwner(address, "SIGTERM");
    if (process.platform !== "win32") signalOwner(address, "SIGCONT");
    if (await hasEnded(endingMs)) return true;
    signalOwner(address, "SIGKILL");
  }
  if (await hasEnded(helloMs)) return true;
  throw new RollcallError(
    "owner-unresponsive",
    `The owner of ${file.name}, process ${address.pid}, did not stop`,
    {
      hint: "End that process yourself.",
    },
  );
}

function signalOwner({ pid }: OwnerAddress, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended meanwhile.
  }
}

/** An address counts only while its process holds the lock, so a killed owner's socket is never tried. */
async function findOwner(file: LogFile): Promise<OwnerAddress | undefined> {
  const address = await readAddress(file);
  return address && (await findHolder(file))?.pid === address.pid ? address : undefined;
}

async function open(file: LogFile, address: OwnerAddress): Promise<OwnerConnection> {
  const socket = connect(address.socket);
  const ended = new AbortController();
  const peer = createPeer({
    input: socket,
    output: socket,
    // An agent's frames have their limit where they are read.
    maxFrameDepth: Number.POSITIVE_INFINITY,
    onNotification: (method, error) =>
      method === logFailed && ended.abort(fromStoredError(error as StoredError)),
  });
  const call: OwnerConnection["call"] = async (method, params, signal) => {
    const reply = await peer.request(method, params, { signal }).catch((cause: unknown) => {
      throw signal?.aborted || ended.signal.aborted ? cause : ownerLost(file, method, cause);
    });
    const { value, error } = reply as Reply;
    if (error) throw fromStoredError(error);
    return value as never;
  };
  const close = () => {
    ended.abort(new RollcallError("closed", `The connection to the owner of ${file.name} is closed`));
    socket.destroy();
  };
  try {
    const hello = await call("hello", { token: address.token }, AbortSignal.timeout(helloMs));
    return { address, hello, ended: ended.signal, call, close };
  } catch (error) {
    close();
    throw error;
  }
}

function ownerLost({ name }: LogFile, method: string, cause: unknown): RollcallError {
  const mayBeStored = method === "prompt" || method === "steer";
  return new RollcallError("owner-lost", `The owner of ${name} ended before it answered`, {
    hint: mayBeStored
      ? `It may have stored the text. Look at "rollcall sessions status ${name}" before you send it again.`
      : undefined,
    cause,
  });
}

function unresponsive(file: LogFile, { pid }: OwnerAddress, cause: unknown): RollcallError {
  const message = `The owner of ${file.name}, process ${pid}, does not answer`;
  return new RollcallError("owner-unresponsive", message, {
    hint: `It may be suspended. ${stopHint(file)}`,
    cause,
  });
}

function stopHint({ name }: LogFile): string {
  return `"rollcall sessions stop ${name}" ends it, and keeps the conversation.`;
}
