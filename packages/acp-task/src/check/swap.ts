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

/** It is written before anything is changed. Beside it are the agent's file `N` and its replacement `N.placed`. */
interface Journal {
  version: 1;
  pid: number;
  root: string;
  paths: string[];
  /** Folders that were made for the replacements. */
  made: string[];
}

/** It takes the journal's place, as `untold.json`, until the user has heard of the files in `kept/`. */
interface Untold extends Journal {
  kept: string[];
  /** Whether those are the versions that were saved meanwhile. If not, they are the agent's. */
  areSaved: boolean;
}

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
  const paths = new Set<string>();
  const made = new Set<string>();
  for (const [path, content] of replacements) {
    // A link or a file in the place of a folder is taken away too, so that no link is followed.
    const first = ancestorsOf(path).find((each) => replacements.has(each) || !stat(each)?.isDirectory());
    if (first !== undefined && stat(first)) paths.add(first);
    else {
      paths.add(path);
      if (first !== undefined && content) made.add(first);
    }
  }
  const journal: Journal = { version: 1, pid: process.pid, root, paths: [...paths], made: [...made] };
  for (const [index, path] of journal.paths.entries()) {
    const [now, held, content] = [stat(path), join(folder, `${index}`), replacements.get(path)];
    if (content && !content.isLink) fs.writeFileSync(`${held}.placed`, content.bytes);
    if (!now) continue;
    if (now.isFile()) {
      fs.writeFileSync(held, fs.readFileSync(join(root, path)), { flush: true });
      if (process.getuid?.() === 0) fs.chownSync(held, now.uid, now.gid);
      fs.chmodSync(held, now.mode);
    } else fs.cpSync(join(root, path), held, { recursive: true, verbatimSymlinks: true });
  }
  fs.writeFileSync(join(folder, "journal.new"), JSON.stringify(journal), { flush: true });
  fs.renameSync(join(folder, "journal.new"), join(folder, "journal.json"));

  for (const path of paths) fs.rmSync(join(root, path), { recursive: true, force: true });
  for (const [path, content] of replacements) {
    if (!content) continue;
    const file = join(root, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    if (content.isLink) {
      fs.symlinkSync(content.bytes, file);
      continue;
    }
    fs.writeFileSync(file, content.bytes, { flag: "wx" });
    fs.chmodSync(file, content.mode);
    // Python trusts its compiled copy of a file that has the same size, and a time in the same second.
    if (path.endsWith(".py")) fs.rmSync(join(file, "../__pycache__"), { recursive: true, force: true });
  }
}

/**
 * Gives the files new times, so that build tools see the change. The folder stays if
 * a file changed meanwhile. After a run of ours (`isOurs`) the agent's version wins, and later the newer one does.
 * The watchdog runs this function's text, so it must use nothing but its arguments, and define no function.
 */
function putBack(files: typeof fs, folder: string, isOurs: boolean): void {
  const [lenient, whole] = [{ throwIfNoEntry: false }, { recursive: true, force: true }];
  const file = `${folder}/journal.json`;
  const journal: Journal | undefined = files.existsSync(file)
    ? JSON.parse(files.readFileSync(file, "utf8"))
    : undefined;
  if (journal && files.existsSync(journal.root)) {
    for (const [index, path] of journal.paths.entries()) {
      const [target, held] = [`${journal.root}/${path}`, `${folder}/${index}`];
      const own = files.lstatSync(held, lenient);
      // The check ran the agent's code, which may have put a link in the place of a folder.
      let isReachable = true;
      for (const { index: end } of path.matchAll(/\//g)) {
        const parent = `${journal.root}/${path.slice(0, end)}`;
        isReachable &&= files.lstatSync(parent, lenient)?.isDirectory() === true;
        if (isReachable || !own) continue;
        files.rmSync(parent, whole);
        files.mkdirSync(parent);
        isReachable = true;
      }
      if (!isReachable) continue;
      const now = files.lstatSync(target, lenient);
      let isChanged = now?.isFile() ? now.size > 0 : now !== undefined && !isOurs;
      for (const known of isChanged && now?.isFile() ? [held, `${held}.placed`] : []) {
        if (
          files.lstatSync(known, lenient)?.isFile() &&
          files.readFileSync(known).equals(files.readFileSync(target))
        )
          isChanged = false;
      }
      if (isChanged) {
        if (isOurs || own) {
          const exactly = { recursive: true, verbatimSymlinks: true };
          files.cpSync(isOurs ? target : held, `${folder}/kept/${path}`, exactly);
        }
        if (!isOurs) continue;
      }
      files.rmSync(target, whole);
      if (own) files.cpSync(held, target, { recursive: true, verbatimSymlinks: true });
      if (own?.isFile() && process.getuid?.() === 0) files.lchownSync(target, own.uid, own.gid);
      if (own?.isFile()) files.utimesSync(target, new Date(), new Date());
      if (path.endsWith(".py")) files.rmSync(target.replace(/[^/]+$/, "__pycache__"), whole);
    }
    for (const path of isOurs ? journal.made : []) {
      let isReachable = true;
      for (const { index: end } of path.matchAll(/\//g))
        isReachable &&=
          files.lstatSync(`${journal.root}/${path.slice(0, end)}`, lenient)?.isDirectory() === true;
      if (isReachable) files.rmSync(`${journal.root}/${path}`, whole);
    }
  }
  // An earlier call that was killed may have kept some of them.
  const kept: string[] = [];
  for (const path of journal?.paths ?? [])
    if (files.lstatSync(`${folder}/kept/${path}`, lenient)) kept.push(path);
  const isKept = journal ? kept.length > 0 : files.existsSync(`${folder}/kept`);
  if (kept.length > 0)
    files.writeFileSync(`${folder}/untold.json`, JSON.stringify({ ...journal, kept, areSaved: isOurs }));
  files.rmSync(file, whole);
  for (const name of isKept ? files.readdirSync(folder) : [""])
    if (name !== "kept" && name !== "untold.json") files.rmSync(`${folder}/${name}`, whole);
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
