import { spawn } from "node:child_process";
import { onExit, signals } from "signal-exit";
import { hostMarker } from "./marker.js";
import type { ProcessTree } from "./types.js";

const trees = new Set<ProcessTree>();
const groups = new Set<number>();
let unhook: (() => void) | undefined;
let watchdog: Watchdog | undefined;

/**
 * Sees to it that a tree does not outlive the host. The guards are up before `start` runs, so that the tree
 * is never without them, and they stay only while some tree does.
 */
export function startGuarded<Started extends { tree?: ProcessTree }>(start: () => Started): Started {
  unhook ??= hookExit();
  if (process.platform !== "win32") watchdog ??= startWatchdog();
  try {
    const started = start();
    if (started.tree) guard(started.tree);
    return started;
  } finally {
    standDownIfIdle();
  }
}

function guard(tree: ProcessTree): void {
  const { gone, group } = tree;
  trees.add(tree);
  void gone.then(() => {
    trees.delete(tree);
    standDownIfIdle();
  });
  if (!group) return;
  groups.add(group.id);
  watchdog?.watch(groups);
  void group.ended.then(() => {
    if (groups.delete(group.id)) watchdog?.watch(groups);
  });
}

function standDownIfIdle(): void {
  if (trees.size > 0) return;
  unhook?.();
  watchdog?.dismiss();
  groups.clear();
  unhook = watchdog = undefined;
}

function hookExit(): () => void {
  const existing = new Set(signals.flatMap((signal) => process.listeners(signal)));
  const remove = onExit(() => {
    for (const tree of trees) tree.killSync();
  });
  // signal-exit ends a host that has no listener of its own. It has to look first, or it would miss a `once`
  // listener, which is removed as it runs.
  for (const signal of signals) {
    for (const listener of process.listeners(signal)) {
      if (!existing.has(listener)) process.prependListener(signal, listener).off(signal, listener);
    }
  }
  return remove;
}

/**
 * Each line from the host is the list of groups to kill should the pipe end, which it does however the host
 * dies. Where there is a /proc, the marker then finds what has left those groups.
 */
const SCRIPT = `
groups=
while read -r line; do
  [ "$line" = dismissed ] && exit
  groups=$line
done
for group in $groups; do kill -s KILL -- "-$group"; done
for pass in 1 2; do
  for file in $(grep -lsF -e "$1" /proc/[0-9]*/environ); do
    file=\${file#/proc/}
    kill -s KILL "\${file%/environ}"
  done
done`;

interface Watchdog {
  watch(groups: Iterable<number>): void;
  dismiss(): void;
}

/** One idle shell that outlives a host killed with SIGKILL just long enough to end its children. */
function startWatchdog(): Watchdog | undefined {
  try {
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "rollcall-watchdog", hostMarker], {
      cwd: "/",
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    shell.on("error", () => {}).unref();
    shell.stdin.on("error", () => {});
    return {
      watch: (groups) => shell.stdin.write(`${[...groups].join(" ")}\n`),
      dismiss: () => shell.stdin.end("dismissed\n"),
    };
  } catch {
    // An image without a shell still runs agents, and is guarded against all but SIGKILL.
    return undefined;
  }
}
