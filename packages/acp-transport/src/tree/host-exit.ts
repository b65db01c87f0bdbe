import { onExit, signals } from "signal-exit";
import type { ProcessTree } from "./types.js";
import { startWatchdog, type Watchdog } from "./watchdog.js";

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
