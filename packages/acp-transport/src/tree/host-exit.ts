import { onExit, signals } from "signal-exit";
import type { ProcessTree } from "./types.js";
import { startWatchdog, type Watchdog } from "./watchdog.js";

const trees = new Set<ProcessTree>();
const groups = new Set<number>();
let unhook: (() => void) | undefined;
let watchdog: Watchdog | undefined;

/** Sees to it that a tree does not outlive the host. The hooks and the watchdog exist only while a tree does. */
export function guardTree(tree: ProcessTree): void {
  trees.add(tree);
  unhook ??= hookExit();
  if (tree.group) watchGroup(tree.group);
  void tree.gone.then(() => {
    trees.delete(tree);
    if (trees.size === 0) standDown();
  });
}

function watchGroup({ id, ended }: NonNullable<ProcessTree["group"]>): void {
  watchdog ??= startWatchdog();
  watchdog?.watch(groups.add(id));
  void ended.then(() => {
    if (groups.delete(id)) watchdog?.watch(groups);
  });
}

function standDown(): void {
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
