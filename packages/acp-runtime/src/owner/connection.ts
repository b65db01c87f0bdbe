import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { RollcallError } from "@rollcall/acp-client";
import { frameLimits, fromWire, type Link, linkTo, serve } from "@rollcall/acp-host/link/internal";
import { createPeer } from "@rollcall/acp-transport";
import { waitAtMost } from "@rollcall/helpers";
import { findHolder, thisProcess } from "../lock.js";
import { type LogFile, systemCode } from "../log/file.js";
import { type OwnerAddress, readAddress } from "./address.js";
import { clientContract, type OwnerCalls, ownerContract, ownerVersion } from "./contract.js";

const helloMs = 5_000;
/** While something waits for an owner, it is asked this often for a sign of life, and has this long to give one. */
const knockMs = 1_000;
const silenceMs = 10_000;
/** An owner that is ending first gives its agent time to end. */
const endingMs = 20_000;

export interface OwnerConnection {
  address: OwnerAddress;
  hello: OwnerCalls["hello"][1];
  /** Fires on `close`, and when the owner cannot write its log. Its reason is the error. */
  ended: AbortSignal;
  call: Link<OwnerCalls>["call"];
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
  const served = serve(clientContract, { logFailed: (error) => ended.abort(fromWire(error)) });
  const peer = createPeer({ input: socket, output: socket, ...served, ...frameLimits });
  const owner = linkTo(ownerContract, peer);
  let lost: RollcallError | undefined;
  void peer.closed.then((reason) => (lost = reason));
  const call: OwnerConnection["call"] = (method, params, signal) =>
    new Promise((resolve, reject) => {
      const stopWatching = watchOwner(file, (error) => reject(withStoredHint(error, file, method)));
      const fail = (error: unknown) =>
        reject(
          error === lost && !ended.signal.aborted
            ? withStoredHint(ownerLost(file, error), file, method)
            : error,
        );
      void owner.call(method, params, signal).then(resolve, fail).finally(stopWatching);
    });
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

/**
 * Calls `onSilent` if the owner stops answering, as when it is suspended, until the result is called.
 * Every version of an owner hangs up on a call with no token, which shows that it runs.
 */
export function watchOwner(file: LogFile, onSilent: (error: RollcallError) => void): () => void {
  let socket: Socket | undefined;
  let isWatching = true;
  async function knock(): Promise<void> {
    const address = await findOwner(file).catch(() => undefined);
    if (address && isWatching) {
      const knocking = connect(address.socket)
        .on("error", () => {})
        .resume();
      socket = knocking;
      knocking.write('{"jsonrpc":"2.0","id":1,"method":"state"}\n');
      await waitAtMost(silenceMs, once(knocking, "close"));
      if (!knocking.destroyed) return onSilent(unresponsive(file, address));
    }
    if (isWatching) timer.refresh();
  }
  const timer = setTimeout(() => void knock(), knockMs).unref();
  return () => {
    isWatching = false;
    clearTimeout(timer);
    socket?.destroy();
  };
}

function ownerLost({ name }: LogFile, cause: unknown): RollcallError {
  return new RollcallError("owner-lost", `The owner of ${name} ended before it answered`, { cause });
}

function withStoredHint(error: RollcallError, { name }: LogFile, method: string): RollcallError {
  if (method !== "prompt" && method !== "steer") return error;
  const advice = `It may have stored the text. Look at "rollcall sessions status ${name}" before you send it again.`;
  const hint = error.hint ? `${error.hint} ${advice}` : advice;
  return new RollcallError(error.code, error.message, { hint, cause: error.cause });
}

function unresponsive(file: LogFile, { pid }: OwnerAddress, cause?: unknown): RollcallError {
  const message = `The owner of ${file.name}, process ${pid}, does not answer`;
  return new RollcallError("owner-unresponsive", message, {
    hint: `It may be suspended. ${stopHint(file)}`,
    cause,
  });
}

function stopHint({ name }: LogFile): string {
  return `"rollcall sessions stop ${name}" ends it, and keeps the conversation.`;
}
