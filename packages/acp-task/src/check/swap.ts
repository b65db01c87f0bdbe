// Puts other contents in the place of some files for one run of the check, and then the agent's own back.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { joinWords } from "@rollcall/acp-client/internal";
import { fieldsOf, messageOf, parseJson, RollcallError } from "@rollcall/helpers";
import { ancestorsOf, pathInside, realPath } from "../workspace/paths.js";
import { type Journal, putBack } from "./put-back.js";

/** A file, or a link whose target is in `bytes`. */
export interface Content {
  bytes: Buffer;
  mode: number;
  isLink?: boolean;
}

/** A file that does not exist is the empty text. */
export const textOf = (content: Content | undefined): string => new TextDecoder().decode(content?.bytes);

/** By path from the top of the work tree. With no content, the path is taken away. */
export type Replacements = ReadonlyMap<string, Content | undefined>;

/** It takes the journal's place, as `untold.json`, until the user has heard of the files in `kept/`. */
interface Untold extends Journal {
  kept: string[];
  /** Whether those are the versions that were saved meanwhile. If not, they are the agent's. */
  areSaved: boolean;
}

const mostCopies = 10;
const prefix = "rollcall-swap-";
const journalsIn = (stateDir: string) => join(stateDir, "swaps");

/** `onKept` gets a message for the user, if files were saved while they were replaced. */
export async function withReplacements<Result>(
  replacements: Replacements,
  { root, stateDir, onKept }: { root: string; stateDir: string; onKept: (text: string) => unknown },
  work: () => Promise<Result>,
): Promise<Result> {
  const folder = createJournalFolder(stateDir);
  const pipe = startWatchdog(folder);
  try {
    try {
      replace(root, replacements, folder);
    } catch (cause) {
      throw new RollcallError(
        "write-failed",
        `Cannot put the check's earlier files in place: ${messageOf(cause)}`,
        { cause },
      );
    }
    return await work();
  } finally {
    restore(folder, true);
    pipe?.end("done\n");
    for (const text of takeMessage(folder)) await onKept(text);
  }
}

/** Undoes what a power cut, or a kill on Windows, left in the work tree that `cwd` is in. */
export async function finishInterruptedSwaps(cwd: string, stateDir: string): Promise<void> {
  for (const folder of await abandoned("journal.json", cwd, stateDir)) {
    const file = join(folder, "journal.json");
    // The watchdog may be at work.
    for (let tries = 0; tries < 20 && fs.existsSync(file); tries++) await sleep(100);
    if (fs.existsSync(file)) restore(folder, false);
  }
}

/** Also gives the messages about kept files that an interrupted task could not give. Each is given once. */
export async function reportInterruptedSwaps(cwd: string, stateDir: string): Promise<string[]> {
  await finishInterruptedSwaps(cwd, stateDir);
  const folders = await abandoned("untold.json", cwd, stateDir);
  return folders.flatMap(takeMessage).map((text) => `An earlier task was interrupted here. ${text}`);
}

/** The folders of swaps in this work tree that have this file, and whose process is gone. */
async function abandoned(file: string, cwd: string, stateDir: string): Promise<string[]> {
  const found: string[] = [];
  const parent = journalsIn(stateDir);
  for (const name of fs.existsSync(parent) ? fs.readdirSync(parent) : []) {
    const text = await fs.promises.readFile(join(parent, name, file), "utf8").catch(() => undefined);
    const journal = fieldsOf(parseJson(text));
    const isHere = journal.version === 1 && pathInside(String(journal.root), realPath(cwd)) !== undefined;
    if (isHere && !isRunning(Number(journal.pid))) found.push(join(parent, name));
  }
  return found;
}

/** Nothing if no file is kept, or if another task has taken the message. */
function takeMessage(folder: string): string[] {
  const file = join(folder, "untold.json");
  if (!fs.existsSync(file)) return [];
  const { root, kept, areSaved }: Untold = JSON.parse(fs.readFileSync(file, "utf8"));
  fs.rmSync(file, { force: true });
  const command = joinWords(["cp", "-R", `${folder}/kept/.`, root]);
  const text = areSaved
    ? `These files were saved while the check ran on their earlier versions: ${kept.join(", ")}. The agent's versions are in place again. To bring back the saved ones, run: ${command}`
    : `These files have changed since, and are left as they are: ${kept.join(", ")}. To bring back the agent's versions, run: ${command}`;
  return [text];
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function createJournalFolder(stateDir: string): string {
  try {
    fs.mkdirSync(journalsIn(stateDir), { recursive: true, mode: 0o700 });
    return fs.mkdtempSync(join(journalsIn(stateDir), prefix));
  } catch {
    // A task runs even where the state folder is read-only.
    return fs.mkdtempSync(join(tmpdir(), prefix));
  }
}

function restore(folder: string, isOurs: boolean): void {
  try {
    putBack(fs, folder, isOurs);
  } catch (cause) {
    const hint = `They are kept in ${folder}, by their numbers in journal.json.`;
    throw new RollcallError("write-failed", `Cannot put the agent's files back: ${messageOf(cause)}`, {
      cause,
      hint,
    });
  }
}

function replace(root: string, replacements: Replacements, folder: string): void {
  const stat = (path: string) => fs.lstatSync(join(root, path), { throwIfNoEntry: false });
  /** For each path that is taken away, what is put at it or under it. */
  const placed = new Map<string, [string, Content][]>();
  const made = new Set<string>();
  for (const [path, content] of replacements) {
    // A link or a file in the place of a folder is taken away too, so that no link is followed.
    const first = ancestorsOf(path).find((each) => replacements.has(each) || !stat(each)?.isDirectory());
    const top = first !== undefined && stat(first) ? first : path;
    if (first !== undefined && top === path && content) made.add(first);
    const contents = placed.get(top) ?? [];
    if (content) contents.push([path.slice(top.length), content]);
    placed.set(top, contents);
  }
  const journal: Journal = { version: 1, pid: process.pid, root, paths: [...placed.keys()], made: [...made] };
  const swaps = [...placed].map(([path, contents], index) => {
    const [target, held] = [join(root, path), join(folder, `${index}`)];
    for (const [inside, content] of contents) write(`${held}.placed${inside}`, { ...content, mode: 0o600 });
    return { target, held, contents, seen: hold(target, held) };
  });
  fs.writeFileSync(join(folder, "journal.new"), JSON.stringify(journal), { flush: true });
  fs.renameSync(join(folder, "journal.new"), join(folder, "journal.json"));

  // What only goes comes first, since some disks take `a.txt` for `A.txt`.
  for (const { target, held, contents, seen } of swaps.sort(
    (a, b) => a.contents.length - b.contents.length,
  )) {
    // The user may have saved it since it was copied.
    for (let last = seen, tries = 0; !seen?.isDirectory() && wasSaved(target, last); tries++) {
      if (tries === mostCopies) throw new Error(`${target} keeps changing`);
      last = hold(target, held);
    }
    fs.rmSync(target, { recursive: true, force: true });
    for (const [inside, content] of contents) write(target + inside, content);
  }
}

function wasSaved(path: string, earlier: fs.Stats | undefined): boolean {
  const now = fs.lstatSync(path, { throwIfNoEntry: false });
  return now?.isFile() === true && (now.ctimeMs !== earlier?.ctimeMs || now.size !== earlier.size);
}

/** Copies what is at a path, and gives what it was like just before. */
function hold(path: string, held: string): fs.Stats | undefined {
  const found = fs.lstatSync(path, { throwIfNoEntry: false });
  if (found?.isFile()) {
    const draft = `${held}.new`;
    fs.writeFileSync(draft, fs.readFileSync(path), { flush: true });
    if (process.getuid?.() === 0) fs.chownSync(draft, found.uid, found.gid);
    fs.chmodSync(draft, found.mode);
    fs.renameSync(draft, held);
  } else if (found) fs.cpSync(path, held, { recursive: true, verbatimSymlinks: true });
  return found;
}

function write(file: string, { bytes, mode, isLink }: Content): void {
  fs.mkdirSync(dirname(file), { recursive: true });
  if (isLink) return fs.symlinkSync(bytes, file);
  fs.writeFileSync(file, bytes, { flag: "wx" });
  fs.chmodSync(file, mode);
  // Python trusts its compiled copy of a file that has the same size, and a time in the same second.
  if (file.endsWith(".py")) fs.rmSync(join(file, "../__pycache__"), { recursive: true, force: true });
}

/** Waits for our pipe to end without a word. It is in the background, where killing our process tree misses it. */
const whenWeAreGone = `(read -r line <&3 || exec "$1" -e "$2" "$3") &`;

function startWatchdog(folder: string): Socket | undefined {
  if (process.platform === "win32") return undefined;
  const script = `(${putBack.toString()})(require("node:fs"), process.argv[1], true)`;
  const shell = spawn(
    "/bin/sh",
    ["-c", whenWeAreGone, "rollcall-watchdog", process.execPath, script, folder],
    {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    },
  );
  shell.on("error", () => {}).unref();
  return (shell.stdio?.[3] as Socket | undefined)?.on("error", () => {}).unref();
}
