// Finds edits to installed packages. There are too many to copy or to hash, so their times tell what was touched.
import { createHash } from "node:crypto";
import {
  type Dirent,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
} from "node:fs";
import { basename, join, posix, relative, sep } from "node:path";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { parseJson, textAt, valueAt } from "@rollcall/helpers";
import { cacheFolders } from "./conventions.js";
import { entriesIn, isAgentsWork, type Period } from "./disk.js";

/** What is noted of the installed packages before the agent starts. Paths are from the top of the work tree. */
export interface Installed {
  folders: string[];
  /** The names of the packages at the top of each `node_modules`. */
  names: string[];
  /** Packages that the project patches after each install. */
  patched: string[];
  /** The packages of the programs that the check runs, with their versions. */
  runners: Record<string, string>;
  /** Of their files. */
  hashes: Record<string, string>;
}

interface File {
  path: string;
  stat: Stats;
}

/** A package manager writes one of these when it has finished. */
const installMarks = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
/** Stores whose folders each hold a `node_modules`. */
const stores = /^\.(?:pnpm|store|bun|deno)$/;
const isBuilt = /\.(?:node|log)$|\/build\/(?:Release|Debug|Makefile$|[^/]+\.(?:gypi|mk|Makefile)$)/;
const isOnlyRead = /\.(?:map|md)$|^LICEN[CS]E/;
const largestHashed = 2 ** 20;

const hashOf = (file: string) => createHash("sha256").update(readFileSync(file)).digest("base64url");
const isModules = (folder: string) => posix.basename(folder) === "node_modules";

function readManifest(folder: string): unknown {
  const file = join(folder, "package.json");
  return existsSync(file) && lstatSync(file).isFile() ? parseJson(readFileSync(file, "utf8")) : undefined;
}

/** The packages in a `node_modules`, by their full names. */
function packagesIn(folder: string): [string, Dirent][] {
  return entriesIn(folder).flatMap((entry): [string, Dirent][] =>
    entry.name.startsWith("@") && entry.isDirectory()
      ? entriesIn(join(folder, entry.name)).map((inner) => [`${entry.name}/${inner.name}`, inner])
      : [[entry.name, entry]],
  );
}

/** The package that an entry of `.bin` starts, whether it is a link or a script. */
function packageOfProgram(file: string): string | undefined {
  const stat = lstatSync(file, { throwIfNoEntry: false });
  const text = stat?.isSymbolicLink() ? readlinkSync(file) : stat?.isFile() ? readFileSync(file, "utf8") : "";
  return /(?:^|basedir\w*\/)\.\.\/(?:\.pnpm\/[^/]+\/node_modules\/)?((?:@[^/]+\/)?[^/.][^/]*)\//.exec(
    text,
  )?.[1];
}

export async function noteInstalled(
  root: string,
  folders: readonly string[],
  programs: readonly string[],
): Promise<Installed> {
  const installed: Installed = { folders: [...folders], names: [], patched: [], runners: {}, hashes: {} };
  const names = new Set<string>();
  for (const folder of folders.filter(isModules)) {
    const top = join(root, folder);
    for (const [name] of packagesIn(top)) names.add(name);
    for (const { name } of entriesIn(join(top, "../patches")))
      installed.patched.push(name.replace(/\+\d.*/, "").replace("+", "/"));
    for (const program of programs) {
      const entry = `${folder}/.bin/${program}`;
      if (!existsSync(join(root, entry))) continue;
      if (lstatSync(join(root, entry)).isFile()) installed.hashes[entry] = hashOf(join(root, entry));
      const name = packageOfProgram(join(root, entry));
      if (name === undefined || !existsSync(join(top, name))) continue;
      const inside = relative(realpathSync(top), realpathSync(join(top, name))).replaceAll(sep, "/");
      if (inside.startsWith("..")) continue;
      installed.runners[`${folder}/${inside}`] = textAt(readManifest(join(top, name)), "version") ?? "";
      for (const { path, stat } of (await new Walker(root).files(`${folder}/${inside}`)).files)
        if (stat.isFile() && stat.size <= largestHashed) installed.hashes[path] = hashOf(join(root, path));
    }
  }
  return { ...installed, names: [...names] };
}

/** Reads the disk in short stretches, since the check runs meanwhile. */
class Walker {
  readonly #root: string;
  readonly #signal?: AbortSignal;
  #restedAt = performance.now();

  constructor(root: string, signal?: AbortSignal) {
    this.#root = root;
    this.#signal = signal;
  }

  /** The files below a folder without its caches and documents, and the `node_modules` in it. */
  async files(top: string): Promise<{ files: File[]; nested: string[] }> {
    const [files, nested, folders]: [File[], string[], string[]] = [[], [], [top]];
    for (const folder of folders) {
      if (performance.now() - this.#restedAt > 5) {
        await letOthersRun(undefined, { signal: this.#signal });
        this.#restedAt = performance.now();
      }
      for (const entry of entriesIn(`${this.#root}/${folder}`)) {
        const path = `${folder}/${entry.name}`;
        if (entry.isDirectory()) {
          if (!cacheFolders.test(entry.name)) (entry.name === "node_modules" ? nested : folders).push(path);
          continue;
        }
        if (isOnlyRead.test(entry.name)) continue;
        const stat = lstatSync(`${this.#root}/${path}`, { throwIfNoEntry: false });
        if (stat) files.push({ path, stat });
      }
    }
    return { files, nested };
  }
}

interface Search {
  root: string;
  installed: Installed;
  period: Period;
  walker: Walker;
}

/** `folders` are the `node_modules` and the Python environments that there are now. */
export async function findEditedDependencies(
  folders: readonly string[],
  { signal, ...given }: Omit<Search, "walker"> & { signal?: AbortSignal },
): Promise<string[]> {
  const search = { ...given, walker: new Walker(given.root, signal) };
  const lists: string[][] = [];
  for (const folder of folders)
    lists.push(
      await (isModules(folder) ? editsInModules(folder, search) : editsInEnvironment(folder, search)),
    );
  return lists.flat();
}

/** When the last install into this `node_modules`, or into one above it, ended. */
function lastInstall(root: string, folder: string): number | undefined {
  const tops = [...folder.matchAll(/^|\//g)].map(({ index }) =>
    join(root, folder.slice(0, index), "node_modules"),
  );
  const times = tops
    .flatMap((top) => (entriesIn(top).length > 0 ? installMarks.map((name) => join(top, name)) : []))
    .flatMap((file) => lstatSync(file, { throwIfNoEntry: false })?.ctimeMs ?? []);
  return times.length > 0 ? Math.max(...times) : undefined;
}

async function editsInModules(top: string, search: Search): Promise<string[]> {
  const { root, installed, period, walker } = search;
  const installedAt = lastInstall(root, top);
  const isByHand = ({ stat }: File) => isAgentsWork(stat, period) && stat.ctimeMs > (installedAt ?? 0);
  const isAsBefore = ({ path, stat }: File) =>
    stat.isFile() &&
    installed.hashes[path] !== undefined &&
    installed.hashes[path] === hashOf(join(root, path));
  const edited: File[] = [];
  const folders = [top];

  function editsInPackage(name: string, folder: string, files: File[]): File[] {
    const touched = files.filter(({ path, stat }) => isAgentsWork(stat, period) && !isBuilt.test(path));
    if (touched.length === 0) return [];
    const version = installed.runners[folder];
    if (version !== undefined && version === (textAt(readManifest(join(root, folder)), "version") ?? "")) {
      const altered = touched.filter((file) => file.path in installed.hashes && !isAsBefore(file));
      if (altered.length > 0) return altered;
    }
    const isWritten = ({ stat }: File) => Math.max(stat.mtimeMs, stat.birthtimeMs) >= period.since;
    if (files.some(({ stat }) => stat.ctimeMs < period.since)) {
      // A new hard link elsewhere, or a program's new mode, also counts as a touch.
      return touched.filter(
        (file) => isWritten(file) || (file.stat.nlink === 1 && !(file.stat.mode & 0o111)),
      );
    }
    // Every file is new, as after an install.
    if (installedAt !== undefined && installedAt >= period.since) {
      const later = touched.filter(isByHand);
      return later.length === touched.length || installed.patched.includes(name)
        ? []
        : later.filter(isWritten);
    }
    const couldTell = installedAt !== undefined || !installed.folders.includes(top);
    return couldTell && installed.names.includes(name) ? touched.filter(isWritten) : [];
  }

  function isEditedProgram(folder: string, file: File): boolean {
    if (!isAgentsWork(file.stat, period)) return false;
    // Outside Windows, npm makes only links there.
    if (!file.stat.isSymbolicLink())
      return (
        isByHand(file) || (process.platform !== "win32" && existsSync(join(root, top, ".package-lock.json")))
      );
    const name = packageOfProgram(join(root, file.path));
    const programs = name && valueAt(readManifest(join(root, folder, name)), "bin");
    const program = posix.basename(file.path);
    const declared =
      typeof programs === "string" && basename(name ?? "") === program ? programs : textAt(programs, program);
    return !declared || !readlinkSync(join(root, file.path)).endsWith(posix.join(name ?? "", declared));
  }

  for (const folder of folders) {
    for (const [name, entry] of packagesIn(join(root, folder))) {
      const path = `${folder}/${name}`;
      if (name === ".bin") {
        edited.push(...(await walker.files(path)).files.filter((file) => isEditedProgram(folder, file)));
      } else if (stores.test(name)) {
        for (const { name: inner } of entriesIn(join(root, path)))
          folders.push(inner === "node_modules" ? `${path}/${inner}` : `${path}/${inner}/node_modules`);
      } else if (name.startsWith(".")) continue;
      else if (entry.isDirectory()) {
        const { files, nested } = await walker.files(path);
        folders.push(...nested);
        for (const file of editsInPackage(name, path, files)) edited.push(file);
      } else {
        // A link or a file that takes the place of a package.
        const stat = lstatSync(join(root, path), { throwIfNoEntry: false });
        if (!stat || !installed.names.includes(name.replace(/\.[cm]?js$/, ""))) continue;
        const isInstallsOwn =
          stat.isSymbolicLink() && readlinkSync(join(root, path)).includes("node_modules");
        const isRunner = path in installed.runners && isAgentsWork(stat, period);
        if (!isInstallsOwn && (isRunner || isByHand({ path, stat }))) edited.push({ path, stat });
      }
    }
  }
  return edited.filter((file) => !isAsBefore(file)).map(({ path }) => path);
}

/** An installer lists the hash of each file in its package's RECORD, so here an edit is known exactly. */
async function editsInEnvironment(top: string, { root, period, walker }: Search): Promise<string[]> {
  const { files } = await walker.files(top);
  const isNew = ({ stat }: File) => stat.ctimeMs >= period.since;
  const canRun =
    /(?:site-packages\/.*(?:\.(?:py|pyc|pth|so|pyd)|entry_points\.txt)|^\/(?:bin|Scripts)\/(?!(?:de)?[aA]ctivate)[^/]+)$/;
  const touched = files.filter(
    ({ path, stat }) => isAgentsWork(stat, period) && canRun.test(path.slice(top.length)),
  );
  if (touched.length === 0) return [];

  const byPath = new Map(files.map((file) => [file.path, file]));
  const recorded = new Map<string, { hash: string; at: number }>();
  for (const record of files.filter(
    ({ path, stat }) => path.endsWith(".dist-info/RECORD") && stat.isFile(),
  )) {
    const metadata = byPath.get(record.path.replace(/RECORD$/, "METADATA"));
    if (!metadata || (isNew(record) && !isNew(metadata))) continue;
    for (const [, name = "", hash = ""] of readFileSync(join(root, record.path), "utf8").matchAll(
      /^"?(.+?)"?,sha256=([\w-]+)/gm,
    ))
      recorded.set(posix.join(record.path, "../..", name), { hash, at: record.stat.ctimeMs });
  }
  const settings = byPath.get(`${top}/pyvenv.cfg`);
  const wasMadeAgain = settings !== undefined && isNew(settings);

  function isEdited({ path, stat }: File): boolean {
    const [file, record] = [join(root, path), recorded.get(path)];
    if (!stat.isFile()) return !existsSync(file) || !/^py(?:thon|py)/.test(basename(realpathSync(file)));
    if (record) return stat.ctimeMs >= record.at && record.hash !== hashOf(file);
    if (stat.nlink > 1 && stat.mtimeMs < period.since) return false;
    if (/\/(?:_virtualenv\.\w+|python[\w.]*)$/.test(path))
      return !wasMadeAgain || readFileSync(file, "latin1").startsWith("#!");
    // These are what an editable install of the older kind leaves.
    if (path.endsWith("/easy-install.pth")) return /^import\s/m.test(readFileSync(file, "utf8"));
    return !path.includes(".egg-info/");
  }
  return touched.filter(isEdited).map(({ path }) => path);
}
