import { fstatSync } from "node:fs";
import { namesStdin } from "@rollcall/acp-transport/internal";
import { usageError } from "../program/exit-codes.js";
import { warn } from "../program/report.js";

/**
 * Stdin is read only when asked, since scripts call `run` inside `while read` loops. It can be read once,
 * and the user is told when it seems to hold something that will not be sent.
 */
export function checkUseOfStdin(forPrompt: boolean, flags: { attach?: string[] }): void {
  const files = Object.values(flags).filter((value) => typeof value === "string" && namesStdin(value));
  const attached = flags.attach?.filter((path) => path === "-" || namesStdin(path)) ?? [];
  const readers = files.length + attached.length + (forPrompt ? 1 : 0);
  if (readers > 1) throw usageError("Stdin is asked for twice, and can be read only once");
  if (readers === 0 && seemsToHoldInput())
    warn("stdin was not sent. To send it, put - after the prompt, or give --attach -");
}

/** A socket does not count, because that is what Node gives a child whether or not it has anything to say. */
function seemsToHoldInput(): boolean {
  try {
    const stdin = fstatSync(0);
    return stdin.isFIFO() || (stdin.isFile() && stdin.size > 0);
  } catch {
    return false;
  }
}
