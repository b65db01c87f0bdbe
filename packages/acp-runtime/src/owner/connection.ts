import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { RollcallError } from "@rollcall/acp-client";
import { frameLimits, fromWire, type Link, linkTo, serve } from "@rollcall/acp-host/link/internal";
import { createPeer } from "@rollcall/acp-transport";
import { parseJson, waitAtMost } from "@rollcall/helpers";
import * as z from "zod/mini";
import { findHolder, thisProcess } from "../lock.js";
import { type LogFile, ownerOnly, systemCode } from "../log/file.js";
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
  const message = `The owner of ${file.name}, process ${address.pid}, did not stop`;
  throw new RollcallError("owner-unresponsive", message, { hint: "End that process yourself." });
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

/** macOS allows 104 bytes and Linux 108, and a longer path is cut short in silence. */
const maxSocketPathBytes = 100;
const temporaryPrefix = "rollcall-owner-";

/** How to reach an owner. Every version keeps these fields, so that any version can tell it apart and stop it. */
interface OwnerAddress {
  version: string;
  pid: number;
  socket: string;
  /** A client proves with it that it can read this file. A named pipe has no other guard. */
  token: string;
  /** Whether the process does nothing else, and so may be ended by a signal. */
  dedicated: boolean;
}

const addressShape = z.object({
  version: z.string(),
  pid: z.number(),
  socket: z.string(),
  token: z.string(),
  dedicated: z.boolean(),
});

function folderOf({ path }: LogFile): string {
  return `${path}@owner`;
}

async function readAddress(file: LogFile): Promise<OwnerAddress | undefined> {
  const text = await readFile(join(folderOf(file), "address.json"), "utf8").catch(() => undefined);
  return addressShape.safeParse(parseJson(text)).data;
}

/** Clears what an earlier owner left, and gives a new socket's path in a folder that only this user can enter. */
export async function prepareSocket(file: LogFile): Promise<string> {
  await removeAddress(file);
  await mkdir(folderOf(file), { mode: 0o700 });
  if (process.platform === "win32")
    return `\\\\.\\pipe\\${temporaryPrefix}${randomBytes(16).toString("hex")}`;
  const fits = (path: string) => Buffer.byteLength(path) <= maxSocketPathBytes;
  const beside = join(folderOf(file), "socket");
  if (fits(beside)) return beside;
  const parent = fits(join(tmpdir(), `${temporaryPrefix}XXXXXX`, "socket")) ? tmpdir() : "/tmp";
  return join(await mkdtemp(join(parent, temporaryPrefix)), "socket");
}

export async function writeAddress(file: LogFile, address: OwnerAddress): Promise<void> {
  const path = join(folderOf(file), "address.json");
  await writeFile(`${path}.new`, JSON.stringify(address), { mode: ownerOnly });
  await rename(`${path}.new`, path);
}

/** The caller holds the conversation's lock. */
export async function removeAddress(file: LogFile, socket?: string): Promise<void> {
  const path = socket ?? (await readAddress(file))?.socket ?? "";
  if (basename(dirname(path)).startsWith(temporaryPrefix)) {
    await rm(path, { force: true });
    await rmdir(dirname(path)).catch(() => {});
  }
  await rm(folderOf(file), { recursive: true, force: true });
}
