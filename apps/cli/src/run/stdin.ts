import { fstatSync } from "node:fs";
import { namesStdin } from "@rollcall/helpers";
import { usageError } from "../program/errors.js";
import { warn } from "../program/report.js";

/**
 * Stdin is read only when asked, since scripts call `run` inside `while read` loops. It can be read once,
 * and the user is told when it seems to hold something that will not be sent.
 */
export function checkUseOfStdin(forPrompt: boolean, flags: object, howToSend: string): void {
  const usesOfStdin = ([flag, value]: [string, unknown]) =>
    [value]
      .flat()
      .filter(
        (path) => typeof path === "string" && (namesStdin(path) || (flag === "attach" && path === "-")),
      );
  const readers = Object.entries(flags).flatMap(usesOfStdin).length + (forPrompt ? 1 : 0);
  if (readers > 1) throw usageError("Stdin is asked for twice, and can be read only once");
  if (readers === 0 && seemsToHoldInput()) warn(`stdin was not sent. To send it, ${howToSend}`);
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
