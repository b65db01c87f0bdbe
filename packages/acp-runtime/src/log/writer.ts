import { ftruncateSync, writeSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { lockLog } from "../lock/lock.js";
import { createLog, ownerOnly, toLines } from "./create.js";
import { notFound, storageFailure, systemCode } from "./errors.js";
import type { LogFile } from "./names.js";
import { readLog } from "./read.js";
import type { Header, LogRecord } from "./records.js";
import { LogState } from "./state.js";

/** The one writer of a log, which need not exist yet. */
export class LogWriter {
  readonly file: LogFile;
  readonly state: LogState = new LogState();
  header: Header | undefined;
  readonly #unlock: () => Promise<void>;
  #handle: FileHandle | undefined;
  /** The length of the whole records. */
  #size = 0;
  /** Whether a torn line lies beyond them. */
  #torn = false;
  #lacksLineFeed = false;

  private constructor(file: LogFile, unlock: () => Promise<void>) {
    this.file = file;
    this.#unlock = unlock;
  }

  static async open(file: LogFile): Promise<LogWriter> {
    const writer = new LogWriter(file, await lockLog(file));
    try {
      await writer.#load();
    } catch (error) {
      if (systemCode(error) === "conversation-not-found") return writer;
      await writer.close();
      throw storageFailure(file, "open", error);
    }
    return writer;
  }

  async create(header: Header): Promise<void> {
    await createLog(this.file, toLines([header]));
    await this.#load().catch((error: unknown) => {
      throw storageFailure(this.file, "open", error);
    });
  }

  /** Synchronous, so that records keep their order and a kill loses none that was appended. */
  append(...records: LogRecord[]): void {
    if (!this.#handle) throw notFound(this.file);
    const { fd } = this.#handle;
    try {
      const lines = toLines(records);
      const bytes = this.#lacksLineFeed ? Buffer.concat([Buffer.from("\n"), lines]) : lines;
      if (this.#torn) ftruncateSync(fd, this.#size);
      writeWhole(fd, bytes, this.#size);
      this.#torn = this.#lacksLineFeed = false;
      this.#size += bytes.length;
    } catch (error) {
      throw storageFailure(this.file, "write", error);
    }
    for (const record of records) this.state.apply(record);
  }

  /** Resolves once all that was appended would survive a power cut. */
  async sync(): Promise<void> {
    try {
      await this.#handle?.datasync();
    } catch (error) {
      throw storageFailure(this.file, "write", error);
    }
  }

  async close(): Promise<void> {
    try {
      await this.#handle?.close();
    } finally {
      this.#handle = undefined;
      await this.#unlock();
    }
  }

  async #load(): Promise<void> {
    const scan = await readLog(this.file, (record) => this.state.apply(record));
    // Not in append mode, in which Windows cannot cut off a torn line.
    this.#handle = await open(this.file.path, "r+");
    await this.#handle.chmod(ownerOnly);
    this.header = scan.header;
    this.#size = scan.bodyEnd;
    this.#torn = scan.torn;
    this.#lacksLineFeed = scan.lacksLineFeed;
  }
}

/** A disk that is nearly full takes part of a write and refuses the rest, so that part is taken back. */
function writeWhole(fd: number, bytes: Buffer, position: number): void {
  try {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(fd, bytes, done, bytes.length - done, position + done);
    }
  } catch (error) {
    ftruncateSync(fd, position);
    throw error;
  }
}
