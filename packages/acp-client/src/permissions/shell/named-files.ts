import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { absolutePath, isFolder } from "../paths.js";
import type { NamedFile } from "../types.js";
import { matchesWildcard } from "../wildcard.js";
import type { Word } from "./read-script.js";
import { gitSubcommandAt, programName, wrappedBy } from "./wrappers.js";

const oneOf = (names: string) => new RegExp(`^(?:${names.trim().replace(/\s+/g, "|")})$`);

/** Their operands are files that they read. To move a file or to link it gives it a name that no rule covers. */
const readers =
  oneOf(String.raw`\. source cat head tail less more nl tac cut sort uniq diff cmp base64 xxd od strings
  [ef]?grep rg sed awk jq cp mv ln tar zip rsync`);
/** Their first operand is a pattern or a script, unless an option gives that. */
const takesPattern = oneOf("[ef]?grep rg sed awk jq");
const changers = oneOf("rm rmdir unlink shred mv tee touch truncate chmod chown git-(?:rm|mv|restore)");
/** They change their last operand. */
const copiers = oneOf("cp ln install rsync");
const readNothing =
  oneOf(String.raw`echo printf ls stat test \[ cd find du mkdir basename dirname realpath which
  git-(?:check-ignore|ls-files|status)`);

/**
 * The files that a command plainly names, for the deny rules. Only a known program is taken to change a file. Any other
 * is taken to read what it is given, if that exists and is no mere word, as `test` is in `npm test`.
 */
export function namedFiles([first, ...given]: readonly Word[], folders: readonly string[]): NamedFile[] {
  const name = programName(first?.text ?? "");
  const { commands, lines } = wrappedBy(name, given);
  // What a wrapper runs is looked at by itself.
  if (commands?.length || lines?.length) return [];
  const at = name === "git" ? gitSubcommandAt(given) : -1;
  const program = name === "git" ? `git-${given[at]?.text}` : name;
  const args = given.slice(at + 1);
  const hasOption = (option: RegExp) => args.some(({ text }) => option.test(text));

  const operands = args.flatMap((word, index) => {
    if ([word, args[index - 1]].some((each) => /^--(?:exclude|ignore(?:-pattern)?$)/.test(each?.text ?? "")))
      return [];
    const text = word.text.replace(/^(?:--[\w-]+=|(?:\w+=)?@|if=)/, "");
    return text === "" || text.startsWith("-") ? [] : { ...word, text };
  });
  if (takesPattern.test(program) && !hasOption(/^(?:-f$|--file|--regexp=|--expression=)/)) operands.shift();
  const inPlace = /^(?:sed|perl)$/.test(program) && hasOption(/^(?:-[nprE]*i|--in-place)/);
  const changed = copiers.test(program)
    ? operands.splice(-1)
    : changers.test(program) || inPlace
      ? operands
      : [];

  const pathsOf = (word: Word) => folders.flatMap((folder) => expand(word, folder));
  const read = operands.flatMap((word) => {
    if (readers.test(program)) return pathsOf(word);
    if (readNothing.test(program) || changers.test(program)) return [];
    return pathsOf(word).filter((path) => existsSync(path) && (/[./]/.test(word.text) || !isFolder(path)));
  });
  return [
    ...read.map((path) => ({ kind: "read", path })),
    ...changed.flatMap(pathsOf).map((path) => ({ kind: "edit", path })),
  ];
}

/** The word as a path, and the files that a `*` in its last name stands for. */
function expand({ text, form }: Word, folder: string): string[] {
  const path = absolutePath(
    text.replace(/^\$\{?HOME\}?(?=\/)/, "~").replace(/^\$\{?PWD\}?(?=\/)/, "."),
    folder,
  );
  if (form !== "pattern") return [path];
  const [parent, glob] = [dirname(path), basename(path)];
  const matches = (name: string) =>
    matchesWildcard(glob, name) && (glob.startsWith(".") || !name.startsWith("."));
  try {
    return [path, ...readdirSync(parent).flatMap((name) => (matches(name) ? join(parent, name) : []))];
  } catch {
    return [path];
  }
}
