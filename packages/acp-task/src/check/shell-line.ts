import { type Command, forEachChild, parse, type SyntaxNode, type Word } from "unbash";

export interface ShellCommand {
  /** Without quotes. What cannot be known before the line runs stays as it was written, with its `$`. */
  words: string[];
  /** Where it runs, as the arguments of the `cd` commands before it. */
  folders: readonly string[];
  /** The values of the `NAME=VALUE` words in front of it. */
  variables: Record<string, string>;
  /** Something else reads its output. */
  captured: boolean;
  /** The files after `<` and `>`. */
  input?: string;
  output?: string;
}

/** Stands for the folder of the script that is read, which `$(dirname "$0")` gives. */
export const scriptFolder = "\0script";

const namesScriptFolder = /^(?:\$\(|`).*dirname .*(?:\$\{?0|BASH_SOURCE)|^\$\{(?:0|BASH_SOURCE\S*)%\/\*\}$/s;

const mostCommands = 10_000;

/** Every command that a line or a script may run, in order. It is a good guess, and decides no permission. */
export function readCommands(text: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  const known = new Map([["PWD", "."]]);
  let folders: readonly string[] = [];

  function expand(node: SyntaxNode): string {
    if (node.type === "Literal" || node.type === "SingleQuoted") return node.value;
    if (node.type === "Word" || node.type === "DoubleQuoted")
      return node.parts?.map(expand).join("") ?? (node as Word).value;
    const written = "text" in node ? node.text : "$";
    if (namesScriptFolder.test(written)) return scriptFolder + (/\)"?((?:\/\.\.)+)/.exec(written)?.[1] ?? "");
    if (/^\$\(pwd\)$/.test(written)) return ".";
    if (node.type === "CommandExpansion" || node.type === "ProcessSubstitution") inSubshell(node, true);
    const [, name = "", fallback, ending = ""] =
      /^\$\{?(\w+)(?::?-(.*)|%%?(\.\w+))?\}?$/s.exec(written) ?? [];
    const value = known.get(name);
    if (value === undefined) return fallback?.replace(/\}$/, "") ?? written;
    return value.endsWith(ending) ? value.slice(0, value.length - ending.length) : value;
  }

  const wordsOf = (word: Word) => (word.text.startsWith("$") ? expand(word).split(" ") : [expand(word)]);

  function inSubshell(node: SyntaxNode, captured: boolean): void {
    const outside = folders;
    forEachChild(node, (child) => visit(child, captured));
    folders = outside;
  }

  function addCommand(node: Command, captured: boolean): void {
    const variables: Record<string, string> = {};
    for (const part of [...node.prefix, ...node.args]) {
      if (part.type === "Assignment" && part.value.type === "Word") variables[part.name] = expand(part.value);
    }
    const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === "Word" ? wordsOf(word) : word.text,
    );
    if (words.length === 0 || /^(?:export|local|readonly|declare)$/.test(words[0] ?? ""))
      for (const [name, value] of Object.entries(variables)) known.set(name, value);
    const files = node.redirects.flatMap((each) => (each.type === "Redirect" && each.target ? [each] : []));
    const [input, output] = ["<", ">"].map((wanted) => {
      const file = files.find(
        ({ operator, target }) => operator === wanted && !target?.value.startsWith("/dev/"),
      );
      return file?.target && expand(file.target);
    });
    commands.push({ words, folders, variables, captured: captured || output !== undefined, input, output });
    if (words[0] === "cd" || words[0] === "pushd") folders = [...folders, words.at(-1) ?? "."];
    if (words[0] === "popd" || words.join(" ") === "cd -") folders = folders.slice(0, words[1] ? -2 : -1);
  }

  function visit(node: SyntaxNode, captured: boolean): void {
    if (node.type === "Command") addCommand(node, captured);
    else if (node.type === "Subshell") inSubshell(node, captured);
    else if (node.type === "Word") expand(node);
    else if (node.type === "For" && node.wordlist) {
      for (const word of node.wordlist.flatMap(wordsOf)) {
        known.set(node.name.value, word);
        const outside = folders;
        if (commands.length < mostCommands) visit(node.body, captured);
        folders = outside;
      }
    } else if (node.type === "Pipeline") {
      for (const [index, command] of node.commands.entries()) {
        const next = node.commands[index + 1];
        const isOnlyShown =
          !next || (next.type === "Command" && /^(?:tee|tail|cat)$/.test(next.name?.value ?? ""));
        visit(command, captured || !isOnlyShown);
      }
    } else forEachChild(node, (child) => visit(child, captured));
  }

  visit(parse(text), false);
  return commands;
}

const takesValue =
  /^(?:-[CFpWX]|--(?:prefix|dir|cwd|directory|filter|workspace|package|with|python|group|extra|source|omit|include))$/;

/** From the first word that is no option, no option's value, no variable and no number. */
export function withoutOptions(args: readonly string[]): string[] {
  // `env -u NAME` and `timeout -s KILL` take a value, but `python -u` and `sh -s` take none.
  const isValue = (arg: string, option = "") =>
    takesValue.test(option) || (/^-[us]$/.test(option) && /^[A-Z_\d]+$/.test(arg));
  const at = args.findIndex(
    (arg, index) => !/^-|^\w+=|^[\d.]*\d[smh]?$/.test(arg) && !isValue(arg, args[index - 1]),
  );
  return at < 0 ? [] : args.slice(at);
}

/** The values of these options, whether they follow a space or a `=`. */
export function valuesOf(args: readonly string[], options: RegExp): string[] {
  return args.flatMap((arg, at) => {
    const [name = "", value] = arg.split("=");
    return options.test(name) ? (value ?? args[at + 1] ?? []) : [];
  });
}
