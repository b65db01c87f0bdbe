import { randomBytes } from "node:crypto";
import { mkdir, mkdtemp, readFile, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parseJson } from "@rollcall/helpers";
import * as z from "zod/mini";
import { type LogFile, ownerOnly } from "../log/file.js";

/** macOS allows 104 bytes and Linux 108, and a longer path is cut short in silence. */
const maxSocketPathBytes = 100;
const temporaryPrefix = "rollcall-owner-";

/** How to reach an owner. Every version keeps these fields, so that any version can tell it apart and stop it. */
export interface OwnerAddress {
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

export async function readAddress(file: LogFile): Promise<OwnerAddress | undefined> {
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
