import { type Match, matchesWildcard, matchesWords, strongest } from "../wildcard.js";
import type { ReachedCommand } from "./reach.js";
import type { SimpleCommand, Word } from "./read-script.js";
import { isFreeVariable } from "./variables.js";
import { readCommandPattern } from "./words.js";
import { gitSubcommandAt, programName } from "./wrappers.js";

const textsOf = (words: readonly Word[]) => words.map(({ text }) => text);
const isOption = (text: string) => /^-./.test(text);

/** An allow rule matches a whole command, and names each of its variables that is not free. */
export function allowsCommand(pattern: string, command: SimpleCommand): boolean {
  if (pattern === "*") return true;
  const { variables, words } = readCommandPattern(pattern);
  const isNamed = (given: string) => variables.some((named) => matchesWildcard(named, given));
  const isGiven = (named: string) => command.variables.some((given) => matchesWildcard(named, given));
  return (
    matchesWords(words, textsOf(command.words)) &&
    command.variables.every((given) => isFreeVariable(given) || isNamed(given)) &&
    variables.every((named) => isFreeVariable(named) || isGiven(named))
  );
}

/** A deny rule matches the start of a command, by any path to the program. */
export function deniesCommand(wanted: readonly string[], { words, certain }: ReachedCommand): Match {
  const [program, ...args] = words;
  const [wantedProgram = "", ...wantedArgs] = wanted;
  if (!program) return "no";
  const name = programName(program.text);
  const prefix = wanted.at(-1) === "*" ? wanted : [...wanted, "*"];
  if ([program.text, name].some((form) => matchesWords(prefix, [form, ...textsOf(args)])))
    return certain ? "yes" : "maybe";
  // The name can be known although its folder is not, as in `"$HOME"/bin/tool`, but the expansion may be several words.
  if (program.form !== "plain") return "maybe";

  // Where file names ignore case, so do programs' names.
  const isSameProgram = matchesWildcard(programName(wantedProgram).toLowerCase(), name.toLowerCase());
  if (!isSameProgram) return "no";
  const operands = wantedArgs.filter((word) => !isOption(word));
  const options = wantedArgs.filter(isOption);
  const fromSubcommand = name === "git" && operands.length > 0 ? args.slice(gitSubcommandAt(args)) : args;
  const ownOptions = args.slice(0, args.length - fromSubcommand.length);
  const mayMatch =
    ownOptions.some(({ form }) => form === "unknown") || mayHaveOperands(operands, fromSubcommand);
  return mayMatch && options.every((option) => mayHaveOption(option, args)) ? "maybe" : "no";
}

/** The same for a rule that sets variables, such as `GIT_DIR=* git`. Only the line's own variables can be seen. */
export function deniesReached(
  pattern: string,
  variables: readonly string[],
  reached: readonly ReachedCommand[],
): Match {
  const wanted = readCommandPattern(pattern);
  const written = [
    ...variables,
    ...reached.flatMap(({ words }) => (wanted.variables.length > 0 ? textsOf(words) : [])),
  ];
  if (!wanted.variables.every((named) => written.some((given) => matchesWildcard(named, given)))) return "no";
  if (wanted.words.length === 0) return "yes";
  return strongest(reached.map((command) => deniesCommand(wanted.words, command)));
}

/** Options can come anywhere, and `-rf` can be `-fr` or `-r -f`. Many programs also take `--forc` for `--force`. */
function mayHaveOption(option: string, args: readonly Word[]): boolean {
  if (args.some(({ text, form }) => form === "unknown" || matchesWildcard(option, text))) return true;
  const names = args.map(({ text }) => text.replace(/=.*/s, ""));
  if (option.startsWith("--")) return names.some((name) => /^--./.test(name) && option.startsWith(name));
  const letters = names.filter((name) => /^-\w+$/.test(name)).join("");
  return /^-\w+$/.test(option) && option.split("").every((letter) => letters.includes(letter));
}

/**
 * The first operand picks the subcommand, so `git stash push` is not `git push`. Only an option's value can come
 * ahead of it. The later ones can come anywhere after it, and so can a path, as in `rm a /etc`.
 */
function mayHaveOperands(operands: readonly string[], args: readonly Word[]): boolean {
  const [first, ...later] = operands.filter((operand) => operand !== "*");
  if (first === undefined) return true;
  const mayBe = (wanted: string, { text, form }: Word) =>
    form === "unknown" ||
    matchesWildcard(wanted, text) ||
    (form === "pattern" && matchesWildcard(text.replace(/\?|\[.*]/gs, "*"), wanted));
  const isSubcommand = operands[0] !== "*" && /^\w[\w:-]*$/.test(first);
  for (const [index, word] of args.entries()) {
    if (mayBe(first, word))
      return later.every((wanted) => args.slice(index).some((each) => mayBe(wanted, each)));
    const mayBeValue = /^-[^=]+$/.test(args[index - 1]?.text ?? "");
    if (isSubcommand && !/^[-+]/.test(word.text) && !mayBeValue) return false;
  }
  return false;
}
