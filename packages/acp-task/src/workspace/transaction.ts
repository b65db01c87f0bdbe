import { spawn } from "node:child_process";
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { messageOf, RollcallError } from "@rollcall/helpers";
import { ancestorsOf, fromRawPath, lookAt, onDisk, type RawPath, toRawPath } from "./paths.js";

/** One change to the disk that takes no space for content, and can be taken back. */
export type Step =
  | { type: "set-aside"; path: RawPath; backup: RawPath }
  | { type: "put"; path: RawPath; draft: RawPath }
  | { type: "make-folder"; path: RawPath }
  | { type: "remove-folder"; path: RawPath; mode: number }
  | { type: "set-mode"; path: RawPath; mode: number; oldMode: number };

/**
 * Takes all of the steps, or none. `writeDrafts` first writes the new contents under other names, so a full disk stops
 * it before anything has changed. If this process is killed half-way, a shell that outlives it takes the steps back.
 */
export async function transact(
  root: string,
  steps: readonly Step[],
  writeDrafts: () => Promise<void>,
): Promise<void> {
  const guard = startGuard(root, steps);
  const taken: Step[] = [];
  const removeAll = (paths: readonly RawPath[]) => {
    for (const path of paths) {
      try {
        rmSync(onDisk(root, path), { force: true });
      } catch {
        // A leftover harms nothing, and must not hide how the writing itself went.
      }
    }
  };
  try {
    await guard.reach("drafting");
    await writeDrafts();
    await guard.reach("writing");
    for (const step of steps) {
      take(root, step);
      taken.push(step);
    }
    await guard.reach("written");
    removeAll(backupsOf(steps));
  } catch (cause) {
    const stuck = taken.reverse().filter((step) => !takeBack(root, step));
    await guard.reach("ended");
    removeAll(draftsOf(steps));
    const reason = messageOf(cause);
    if (stuck.length === 0) {
      throw new RollcallError("write-failed", `Writing failed, so nothing was changed: ${reason}`, { cause });
    }
    const places = stuck.map((step) =>
      fromRawPath("backup" in step ? `${step.path} is in ${step.backup}` : step.path),
    );
    const message = `Writing failed (${reason}), and these could not be put back: ${places.join(", ")}`;
    throw new RollcallError("write-failed", message, { cause });
  } finally {
    await guard.reach("ended");
    guard.close();
  }
}

const draftsOf = (steps: readonly Step[]) => steps.flatMap((step) => (step.type === "put" ? step.draft : []));
const backupsOf = (steps: readonly Step[]) =>
  steps.flatMap((step) => (step.type === "set-aside" ? step.backup : []));

/** An agent's background process may be at work, so this is looked at again just before each write. */
export function refuseLinksOnTheWay(root: string, path: RawPath): void {
  const other = ancestorsOf(path).find((folder) => !lookAt(onDisk(root, folder))?.isDirectory());
  if (other !== undefined) throw new Error(`${fromRawPath(other)} is no longer a folder`);
}

function moveToFreeName(root: string, from: RawPath, to: RawPath): void {
  if (lookAt(onDisk(root, to))) throw new Error(`${fromRawPath(to)} is in the way`);
  renameSync(onDisk(root, from), onDisk(root, to));
}

function take(root: string, step: Step): void {
  const path = onDisk(root, step.path);
  refuseLinksOnTheWay(root, step.type === "set-mode" ? `${step.path}/` : step.path);
  if (step.type === "set-aside") moveToFreeName(root, step.path, step.backup);
  else if (step.type === "put") moveToFreeName(root, step.draft, step.path);
  else if (step.type === "make-folder") mkdirSync(path);
  else if (step.type === "remove-folder") rmdirSync(path);
  else chmodSync(path, step.mode);
}

function takeBack(root: string, step: Step): boolean {
  const path = onDisk(root, step.path);
  try {
    if (step.type === "set-aside") moveToFreeName(root, step.backup, step.path);
    else if (step.type === "put") moveToFreeName(root, step.path, step.draft);
    else if (step.type === "make-folder") rmdirSync(path);
    else if (step.type === "set-mode") chmodSync(path, step.oldMode);
    else {
      mkdirSync(path);
      chmodSync(path, step.mode);
    }
    return true;
  } catch {
    return false;
  }
}

type Stage = "drafting" | "writing" | "written" | "ended";

/** The shell reads its script from a pipe, and acts when that ends. Windows has no shell to do this. */
function startGuard(
  root: string,
  steps: readonly Step[],
): { reach(stage: Stage): Promise<void>; close(): void } {
  if (process.platform === "win32") return { async reach() {}, close() {} };
  // It is put in the background, so that killing our process tree does not reach it.
  const shell = spawn("/bin/sh", ["-c", "/bin/sh -s <&3 &"], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  shell.on("error", () => {}).unref();
  const pipe = (shell.stdio?.[3] as Socket | undefined)?.on("error", () => {});
  pipe?.write(guardScript(root, steps), "latin1");
  return {
    reach: (stage) => new Promise((sent) => (pipe ? pipe.write(`stage=${stage}\n`, () => sent()) : sent())),
    close: () => pipe?.end().unref(),
  };
}

/** The shell does not know how far the steps got, so each line does nothing for a step that was not taken. */
function guardScript(root: string, steps: readonly Step[]): string {
  const quote = (path: RawPath) => `'${`${toRawPath(root)}/${path}`.replaceAll("'", "'\\''")}'`;
  function lineFor(step: Step): string {
    const path = quote(step.path);
    if (step.type === "set-aside") return `move ${quote(step.backup)} ${path}`;
    if (step.type === "put") return `move ${path} ${quote(step.draft)}`;
    if (step.type === "make-folder") return `rmdir ${path}`;
    if (step.type === "remove-folder") return `mkdir -m ${step.mode.toString(8)} ${path}`;
    return `unlinked ${path} && [ -d ${path} ] && chmod ${step.oldMode.toString(8)} ${path}`;
  }
  const reversed = steps
    .toReversed()
    .map((step) => `unlinked ${ancestorsOf(step.path).map(quote).join(" ")} && ${lineFor(step)}`);
  const remove = (paths: readonly RawPath[]) => paths.map((path) => `rm -f ${quote(path)}`);
  const define = (name: string, lines: readonly string[]) => [`${name}() { :`, ...lines, "}"].join("\n");
  return [
    'unlinked() { for folder; do [ ! -L "$folder" ] || return; done; }',
    'move() { [ -e "$2" ] || [ -L "$2" ] || mv "$1" "$2"; }',
    define("take_back", reversed),
    define("remove_drafts", remove(draftsOf(steps))),
    define("remove_backups", remove(backupsOf(steps))),
    "trap 'case $stage in drafting) remove_drafts;; writing) take_back; remove_drafts;; written) remove_backups;; esac' EXIT",
    "",
  ].join("\n");
}
