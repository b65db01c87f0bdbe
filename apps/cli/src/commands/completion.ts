import { createRuntime } from "@rollcall/acp-runtime";
import { type Expected, expectedAfter } from "../completion/candidates.js";
import { scripts } from "../completion/scripts.js";
import { readSetup } from "../launch/setup.js";
import { stdout } from "../output/channel.js";
import { joinLines } from "../output/layout.js";
import { usageError } from "../program/errors.js";
import { exitCodes } from "../program/exit-codes.js";
import type { CommandSpec, Invocation, SetupFlags } from "../program/types.js";

/** Anything else would need quoting, which differs between shells. */
const plainWord = /^[\p{L}\p{N}_.-]+$/u;

/** Prints a shell's script. With words after `--`, which is how the script calls it, prints the ways to finish the last. */
export async function completion(
  { operands: [shell = ""], argv, flags }: Invocation,
  commands: readonly CommandSpec[],
): Promise<number> {
  const script = Object.hasOwn(scripts, shell) ? scripts[shell] : undefined;
  if (!script) throw usageError(`There is no completion for "${shell}"`, "Name bash, zsh or fish.");
  if (argv.length === 0) stdout.write(script);
  else {
    const begun = argv.at(-1) ?? "";
    const words = await wordsFor(expectedAfter(argv.slice(1, -1), begun, commands), flags);
    stdout.write(joinLines(words.filter((word) => word.startsWith(begun) && plainWord.test(word))));
  }
  return exitCodes.ok;
}

/** A `--config` or `--plugin` in the line is not used, since pressing Tab must not run code that is only named. */
async function wordsFor(expected: Expected, flags: SetupFlags): Promise<readonly string[]> {
  if (typeof expected !== "string") return expected;
  const { engines, hosts, stateDir } = await readSetup(flags);
  if (expected === "engines") return engines.map(({ id }) => id);
  if (expected === "hosts") return Object.keys(hosts);
  return (await createRuntime({ stateDir }).list()).map(({ name }) => name);
}
