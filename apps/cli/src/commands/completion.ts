import { createRuntime } from "@rollcall/acp-runtime";
import { lookUp } from "@rollcall/helpers";
import { readSetup } from "../launch/setup.js";
import { stdout } from "../output/channel.js";
import { usageError } from "../program/errors.js";
import {
  type CommandSpec,
  type Flag,
  type Invocation,
  nameOf,
  type SetupFlags,
  setupFlags,
} from "../program/flags.js";

/** Anything else would need quoting, which differs between shells. */
const plainWord = /^[\p{L}\p{N}_.-]+$/u;

/** Prints a shell's script. With words after `--`, which is how the script calls it, prints the ways to finish the last. */
export async function completion(
  { operands: [shell = ""], argv, flags }: Invocation,
  commands: readonly CommandSpec[],
): Promise<void> {
  const script = lookUp(scripts, shell);
  if (!script) throw usageError(`There is no completion for "${shell}"`, "Name bash, zsh or fish.");
  if (argv.length === 0) stdout.write(script);
  else {
    const begun = argv.at(-1) ?? "";
    const words = await wordsFor(expectedAfter(argv.slice(1, -1), begun, commands), flags);
    stdout.writeLines(words.filter((word) => word.startsWith(begun) && plainWord.test(word)));
  }
}

/** A `--config` or `--plugin` in the line is not used, since pressing Tab must not run code that is only named. */
async function wordsFor(expected: Expected, flags: SetupFlags): Promise<readonly string[]> {
  if (typeof expected !== "string") return expected;
  const { engines, hosts, stateDir } = await readSetup(flags);
  if (expected === "engines") return engines.map(({ id }) => id);
  if (expected === "hosts") return Object.keys(hosts);
  return (await createRuntime({ stateDir }).list()).map(({ name }) => name);
}

/** The words that can come next, or the kind of name that can. An empty list leaves the word to the shell. */
type Expected = readonly string[] | "engines" | "conversations" | "hosts";

const namesForFlags: Readonly<Record<string, Expected>> = {
  "--session": "conversations",
  "--host": "hosts",
  "--engine": "engines",
  "--native": "engines",
  "--skip": "engines",
  "--drop": "engines",
};

/** `before` is the words after `rollcall`, and `begun` is the start of the next. */
function expectedAfter(before: readonly string[], begun: string, commands: readonly CommandSpec[]): Expected {
  if (before.includes("--")) return [];
  let command: Partial<CommandSpec> = { subcommands: commands };
  let operands = 0;
  let needsValue: Flag | undefined;
  const flags = () => [...(command.flags ?? []), ...setupFlags];

  for (const word of before) {
    // Bash splits `--flag=value` into three words.
    if (word === "=") continue;
    if (needsValue) needsValue = undefined;
    else if (word.startsWith("--")) needsValue = flags().find(({ syntax }) => syntax.startsWith(`${word} <`));
    else if (command.subcommands) command = command.subcommands.find(({ name }) => name === word) ?? {};
    else operands++;
  }

  if (needsValue) return needsValue.choices ?? namesForFlags[nameOf(needsValue)] ?? [];
  if (begun.startsWith("-")) return [...flags().map(nameOf), "--help"];
  if (command.subcommands) return command.subcommands.map(({ name }) => name);
  const names = command.operands?.split(" ") ?? [];
  const operand = names[operands] ?? names.find((name) => name.includes("...")) ?? "";
  if (/target|engine/.test(operand)) return "engines";
  if (operand.startsWith("<name")) return "conversations";
  return operand === "<shell>" ? Object.keys(scripts) : [];
}

/**
 * Each script asks `rollcall completion SHELL -- WORDS`, where the last word is the one being typed.
 * Where there is no answer, the shell completes a file's name.
 */
const scripts: Readonly<Record<string, string>> = {
  bash: `_rollcall() {
  COMPREPLY=()
  local word
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <(rollcall completion bash -- "\${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -o default -F _rollcall rollcall
`,
  zsh: `#compdef rollcall
_rollcall() {
  local -a found
  found=(\${(f)"$(rollcall completion zsh -- "\${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _rollcall ]]; then _rollcall; else compdef _rollcall rollcall; fi
`,
  fish: `function __rollcall_complete
  set -l begun (commandline -ct)
  set -l found (rollcall completion fish -- (commandline -opc) "$begun" 2>/dev/null)
  if set -q found[1]
    printf '%s\\n' $found
  else
    __fish_complete_path "$begun"
  end
end
complete -c rollcall -f -a '(__rollcall_complete)'
`,
};
