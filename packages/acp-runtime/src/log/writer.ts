import { constants, statSync, truncateSync, writeSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { type Lock, lockLog } from "../lock.js";
import {
  changedOnDisk,
  createLog,
  type LogFile,
  notFound,
  ownerOnly,
  storageFailure,
  systemCode,
  toLines,
} from "./file.js";
import { readLog } from "./read.js";
import type { Header, LogRecord } from "./records.js";
import { LogState } from "./state.js";

interface OpenFile {
  handle: FileHandle;
  inode: bigint;
  /** The length of the whole records. */
  size: number;
  /** The length of a torn line that lies beyond them. */
  tornBytes: number;
  lacksLineFeed: boolean;
}

/** The one writer of a log, which need not exist yet. */
export class LogWriter {
  readonly file: LogFile;
  readonly state: LogState = new LogState();
  header: Header | undefined;
  readonly #lock: Lock;
  #open: OpenFile | undefined;

  private constructor(file: LogFile, lock: Lock) {
    this.file = file;
    this.#lock = lock;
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
    if (records.length === 0) return;
    try {
      const file = this.checkStillOurs();
      const lines = toLines(records);
      const bytes = file.lacksLineFeed ? Buffer.concat([Buffer.from("\n"), lines]) : lines;
      if (file.tornBytes > 0) truncateSync(this.file.path, file.size);
      file.tornBytes = 0;
      this.#writeWhole(file, bytes);
      file.lacksLineFeed = false;
      file.size += bytes.length;
    } catch (error) {
      throw storageFailure(this.file, "write", error);
    }
    for (const record of records) this.state.apply(record);
  }

  /** A file that was replaced or removed would still take our writes, and nobody would ever read them. */
  checkStillOurs(): OpenFile {
    const file = this.#open;
    if (!file) throw notFound(this.file);
    this.#lock.check();
    const found = statSync(this.file.path, { bigint: true, throwIfNoEntry: false });
    if (found?.ino !== file.inode || Number(found.size) !== file.size + file.tornBytes)
      throw changedOnDisk(this.file);
    return file;
  }

  /** Resolves once all that was appended would survive a power cut. */
  async sync(): Promise<void> {
    try {
      await this.#open?.handle.datasync();
    } catch (error) {
      throw storageFailure(this.file, "write", error);
    }
  }

  async close({ remove = false }: { remove?: boolean } = {}): Promise<void> {
    try {
      // By now it may be another writer's.
      const removes = remove && this.#isStillOurs();
      await this.#open?.handle.close();
      if (removes) await rm(this.file.path, { force: true });
    } finally {
      this.#open = undefined;
      await this.#lock.release();
    }
  }

  #isStillOurs(): boolean {
    try {
      this.checkStillOurs();
      return true;
    } catch {
      return false;
    }
  }

  async #load(): Promise<void> {
    const scan = await readLog(this.file, (record) => this.state.apply(record));
    // In append mode, a writer that loses the lock between its check and its write still overwrites nothing.
    const handle = await open(this.file.path, constants.O_RDWR | constants.O_APPEND);
    const { ino: inode, size } = await handle.stat({ bigint: true });
    const tornBytes = scan.torn ? Number(size) - scan.bodyEnd : 0;
    this.#open = { handle, inode, size: scan.bodyEnd, tornBytes, lacksLineFeed: scan.lacksLineFeed };
    await handle.chmod(ownerOnly);
    this.header = this.state.locate(scan.header);
  }

  /** A disk that is nearly full takes part of a write and refuses the rest, so that part is taken back. */
  #writeWhole({ handle, size }: OpenFile, bytes: Buffer): void {
    try {
      for (let done = 0; done < bytes.length; ) done += writeSync(handle.fd, bytes, done);
    } catch (error) {
      // By path, since Windows cannot cut a file through a handle in append mode.
      truncateSync(this.file.path, size);
      throw error;
    }
  }
}
