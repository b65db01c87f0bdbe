import { spawn } from "node:child_process";
import fs from "node:fs";
import type { Socket } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { messageOf, RollcallError } from "@rollcall/helpers";
import { listPaths, lookAt, onDisk, type RawPath, toRawPath } from "./paths.js";
import { type Step, take, takeBack, toSeen } from "./steps.js";

/** What is to be done if the transaction ends now. The steps are in the order in which they are taken. */
interface Retreat {
  root: RawPath;
  steps: readonly Step[];
  leftovers: readonly RawPath[];
}

/**
 * Takes all of the steps, or none. `writeDrafts` first writes the new contents under other names, so a full disk stops
 * it before anything has changed. If this process is killed half-way, a guard that outlives it takes the steps back.
 */
export async function transact(
  root: string,
  planned: readonly Step[],
  writeDrafts: () => Promise<unknown>,
): Promise<void> {
  const drafts = planned.flatMap((step) => (step.type === "put" ? step.draft : []));
  const backups = planned.flatMap((step) => (step.type === "set-aside" ? step.backup : []));
  const retreatWith = (steps: readonly Step[], leftovers: RawPath[]) => ({
    root: toRawPath(root),
    steps,
    leftovers,
  });
  const guard = startGuard();
  const taken: Step[] = [];
  try {
    await guard.prepare(retreatWith([], drafts));
    await writeDrafts();
    const steps = planned.map((step) =>
      step.type === "put" ? { ...step, seen: toSeen(lookAt(onDisk(root, step.draft))) } : step,
    );
    await guard.prepare(retreatWith(steps, drafts));
    refuseSavedFiles(root, steps, "path");
    for (const step of steps) {
      take(root, step);
      taken.push(step);
    }
    refuseSavedFiles(root, steps, "backup");
    await guard.prepare(retreatWith([], backups));
    retreat(fs, takeBack, retreatWith([], backups));
  } catch (cause) {
    const left = retreat(fs, takeBack, retreatWith(taken, drafts));
    const message =
      left.length === 0
        ? `Writing failed, so nothing was changed: ${messageOf(cause)}`
        : `Writing failed (${messageOf(cause)}). Not all could be taken back: ${listPaths(left, "; ")}.`;
    throw new RollcallError("write-failed", message, { cause });
  } finally {
    await guard.dismiss();
  }
}

/** The drafts and the steps both take time, in which the user may save a file that is being replaced. */
function refuseSavedFiles(root: string, steps: readonly Step[], place: "path" | "backup"): void {
  const saved = steps.filter(
    (step) =>
      step.type === "set-aside" && !isDeepStrictEqual(toSeen(lookAt(onDisk(root, step[place]))), step.seen),
  );
  if (saved.length > 0) throw new Error(`${listPaths(saved.map(({ path }) => path))} changed meanwhile`);
}

/**
 * Gives what could not be taken back. It can be repeated, or be given steps that were never taken.
 * The guard runs this function's text, so it must use nothing but its arguments, and define no function.
 */
function retreat(files: typeof fs, undo: typeof takeBack, { root, steps, leftovers }: Retreat): string[] {
  const left: string[] = [];
  for (const step of steps.toReversed()) {
    const problem = undo(files, root, step);
    if (problem) left.push(problem);
  }
  for (const path of leftovers) {
    try {
      files.unlinkSync(Buffer.from(`${root}/${path}`, "latin1"));
    } catch {
      // A leftover harms nothing, and must not hide how the writing itself went.
    }
  }
  return left;
}

/** Starts Node only if our pipe ends too early. It is in the background, where killing our process tree misses it. */
const whenWeAreGone = `(said=$(cat <&3; echo .); case $said in *dismissed?.) ;; *) printf %s "$said" | "$1" -e "$2";; esac) &`;

/** Windows has no shell to do this. */
function startGuard(): { prepare(retreat: Retreat): Promise<void>; dismiss(): Promise<void> } {
  if (process.platform === "win32") return { async prepare() {}, async dismiss() {} };
  // A kill may have cut the last line short, and then the one before it holds.
  const script = `const fs = require("node:fs");
    (${retreat.toString()})(fs, ${takeBack.toString()}, JSON.parse(fs.readFileSync(0, "utf8").split("\\n").at(-2)))`;
  const shell = spawn("/bin/sh", ["-c", whenWeAreGone, "rollcall-guard", process.execPath, script], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  shell.on("error", () => {}).unref();
  const pipe = (shell.stdio?.[3] as Socket | undefined)?.on("error", () => {});
  const say = (line: string) =>
    new Promise<void>((sent) => (pipe ? pipe.write(`${line}\n`, () => sent()) : sent()));
  return {
    prepare: (plan) => say(JSON.stringify(plan)),
    dismiss: () => say("dismissed").then(() => void pipe?.end().unref()),
  };
}
