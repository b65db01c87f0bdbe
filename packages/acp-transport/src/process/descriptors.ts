import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";

/** Three pipes, and the one over which the child reports a failed exec. */
const NEEDED_TO_SPAWN = 8;

/** Throws EMFILE ahead of a spawn that would meet it, because execa lets that error crash the process. */
export function checkSpareDescriptors(): void {
  const opened: number[] = [];
  try {
    while (opened.length < NEEDED_TO_SPAWN) opened.push(openSync(devNull, "r"));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
