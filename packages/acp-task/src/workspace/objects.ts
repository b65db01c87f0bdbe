import { createHash, randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  constants,
  createWriteStream,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  read,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createDeflate, deflateSync } from "node:zlib";
import { RollcallError } from "@rollcall/helpers";
import type { Content } from "./entry.js";
import { type GitContext, git, gitBytes } from "./git.js";
import type { RawPath } from "./paths.js";

const streamedFromBytes = 4 * 1024 * 1024;
const chunkBytes = 1024 * 1024;
const bytesPerRead = 64 * 1024 * 1024;

const headerFor = (size: number, type = "blob") => Buffer.from(`${type} ${size}\0`);

export function idOf(format: string, bytes: Buffer, type?: string): string {
  return createHash(format).update(headerFor(bytes.length, type)).update(bytes).digest("hex");
}

export interface TreeFile {
  path: RawPath;
  /** As git writes it, such as `100644`. */
  gitMode: string;
  id: string;
}

/** Opens a file that an agent may be changing. It follows no link, and does not wait for a FIFO. */
export function openPlainFile(path: string | Buffer): number {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  if (fstatSync(file).isFile()) return file;
  closeSync(file);
  throw Object.assign(new Error(`${path.toString()} is no longer a file`), { code: "ENOENT" });
}

export function readPlainFile(path: string | Buffer): Buffer {
  const file = openPlainFile(path);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}

export const withCrlf = (bytes: Buffer): Buffer =>
  Buffer.from(bytes.toString("latin1").replaceAll(/\r?\n/g, "\r\n"), "latin1");

/**
 * The bytes of files, as git objects in a folder of ours. It also sees the objects of the repositories, and never adds
 * to those. The objects are written here, because `git hash-object` would follow a link and stop at a file that is gone.
 */
export class Objects {
  readonly folder: string;
  readonly format: string;
  readonly #lfsFolders: string[] = [];

  constructor(folder: string, format: string) {
    mkdirSync(join(folder, "info"), { recursive: true });
    this.folder = folder;
    this.format = format;
  }

  borrowFrom(commonFolder: string): void {
    appendFileSync(join(this.folder, "info", "alternates"), `${commonFolder}/objects\n`);
    const lfsFolder = join(commonFolder, "lfs", "objects");
    if (existsSync(lfsFolder)) this.#lfsFolders.push(lfsFolder);
  }

  /** `known` is an id that git has already. */
  add(bytes: Buffer, { known, type }: { known?: string; type?: string } = {}): string {
    const id = idOf(this.format, bytes, type);
    if (id === known || existsSync(this.#pathOf(id))) return id;
    const draft = join(this.folder, randomUUID());
    try {
      writeFileSync(draft, deflateSync(Buffer.concat([headerFor(bytes.length, type), bytes]), { level: 0 }));
      return this.#keep(draft, id);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  /** Gives the id of a tree that has these files. They must be sorted by path, which is also git's order in a tree. */
  addTree(files: readonly TreeFile[]): string {
    const items: Buffer[] = [];
    for (let next = 0; next < files.length; ) {
      const { path, gitMode, id } = files[next] as TreeFile;
      const folder = path.slice(0, path.indexOf("/") + 1);
      const inside: TreeFile[] = [];
      for (let file = files[next]; folder !== "" && file?.path.startsWith(folder); file = files[++next]) {
        inside.push({ ...file, path: file.path.slice(folder.length) });
      }
      if (folder === "") next++;
      const [line, itemId] =
        folder === "" ? [`${gitMode} ${path}`, id] : [`40000 ${folder.slice(0, -1)}`, this.addTree(inside)];
      items.push(Buffer.from(`${line}\0`, "latin1"), Buffer.from(itemId, "hex"));
    }
    return this.add(Buffer.concat(items), { type: "tree" });
  }

  /** Resolves with no id if a large file shrinks while it is read. */
  async addFile(
    path: string | Buffer,
    known?: string,
    lfsFolders: readonly string[] = this.#lfsFolders,
  ): Promise<Pick<Content, "id" | "size">> {
    const fd = openPlainFile(path);
    try {
      const { size } = fstatSync(fd);
      if (size >= streamedFromBytes) return { size, id: await this.#addStream(fd, size, known, lfsFolders) };
      const bytes = readFileSync(fd);
      return { size: bytes.length, id: this.add(bytes, { known }) };
    } finally {
      closeSync(fd);
    }
  }

  /** Gives each content with its bytes, in order, and holds only a few in memory. */
  async *read<Item extends Content>(
    context: GitContext,
    items: readonly Item[],
  ): AsyncGenerator<[Item, Buffer]> {
    for (let next = 0; next < items.length; ) {
      const group: Item[] = [];
      for (let total = 0; next < items.length && total < bytesPerRead; next++) {
        group.push(items[next] as Item);
        total += (items[next] as Item).size;
      }
      await this.gather(group);
      const output = await gitBytes(context, ["cat-file", "--batch"], { input: linesOf(group) });
      let start = 0;
      for (const item of group) {
        const end = output.indexOf("\n", start);
        const size = Number(output.toString("latin1", start, end).split(" ")[2]);
        const stored = output.subarray(end + 1, end + 1 + size);
        start = end + size + 2;
        // A checkout that was made under other settings can have CRLF, although git now sees no reason for it.
        const bytes = size === item.size ? stored : withCrlf(stored);
        if (Number.isNaN(size) || bytes.length !== item.size) {
          throw new RollcallError(
            "git-failed",
            `The repository no longer has a file's earlier content (${item.id}).`,
          );
        }
        yield [item, bytes];
      }
    }
  }

  /** Makes sure that git can read these. A large file that Git LFS has already is copied only now. */
  async gather(items: readonly Content[]): Promise<void> {
    for (const { id = "" } of items) {
      if (!existsSync(this.#noteOf(id)) || existsSync(this.#pathOf(id))) continue;
      const file = readFileSync(this.#noteOf(id), "utf8");
      if (existsSync(file)) await this.addFile(file, undefined, []);
    }
  }

  /** The size that git has for each. It is NaN for one that is missing. */
  async sizesOf(context: GitContext, items: readonly Content[]): Promise<number[]> {
    const args = ["cat-file", "--batch-check=%(objectsize)", "--buffer"];
    return (await git(context, args, { input: linesOf(items) })).split("\n").map(Number);
  }

  async #addStream(
    fd: number,
    size: number,
    known: string | undefined,
    lfsFolders: readonly string[],
  ): Promise<string | undefined> {
    const { format } = this;
    let [readBytes, id] = [0, ""];
    async function* chunks({ withHeader }: { withHeader: boolean }): AsyncGenerator<Buffer> {
      if (withHeader) yield headerFor(size);
      const hash = createHash(format).update(headerFor(size));
      for (readBytes = 0; readBytes < size; ) {
        const buffer = Buffer.allocUnsafe(Math.min(size - readBytes, chunkBytes));
        const { bytesRead } = await promisify(read)(fd, buffer, 0, buffer.length, readBytes);
        if (bytesRead === 0) break;
        readBytes += bytesRead;
        hash.update(buffer.subarray(0, bytesRead));
        yield buffer.subarray(0, bytesRead);
      }
      id = hash.digest("hex");
    }
    // It is read once without being copied, since it is often a file that was only touched.
    const lfsHash = createHash("sha256");
    for await (const chunk of chunks({ withHeader: false })) if (lfsFolders.length > 0) lfsHash.update(chunk);
    if (id === known || existsSync(this.#pathOf(id))) return id;
    const oid = lfsHash.digest("hex");
    const inLfs = lfsFolders
      .map((folder) => join(folder, oid.slice(0, 2), oid.slice(2, 4), oid))
      .find(existsSync);
    if (inLfs !== undefined) {
      writeFileSync(this.#noteOf(id), inLfs);
      return id;
    }
    const draft = join(this.folder, randomUUID());
    try {
      await pipeline(
        chunks({ withHeader: true }),
        createDeflate({ level: 0, chunkSize: chunkBytes }),
        createWriteStream(draft),
      );
      return readBytes === size ? this.#keep(draft, id) : undefined;
    } finally {
      rmSync(draft, { force: true });
    }
  }

  #noteOf(id: string): string {
    return join(this.folder, "info", `lfs-${id}`);
  }

  #keep(draft: string, id: string): string {
    mkdirSync(dirname(this.#pathOf(id)), { recursive: true });
    renameSync(draft, this.#pathOf(id));
    return id;
  }

  #pathOf(id: string): string {
    return join(this.folder, id.slice(0, 2), id.slice(2));
  }
}

const linesOf = (items: readonly Content[]) => Buffer.from(items.map(({ id }) => `${id}\n`).join(""));
