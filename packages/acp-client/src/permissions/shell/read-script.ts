import { isAbsolute, resolve } from "node:path";
import {
  type AndOr,
  type Command,
  type CommandArgument,
  forEachChild,
  type Pipeline,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { absolutePath, isFolder } from "../paths.js";
import { isFreeVariable } from "./variables.js";
import { longestLine } from "./words.js";

export interface Word {
  /** Quotes removed. An expansion stays as it was written. */
  text: string;
  /** `pattern` becomes the names of files. `unknown` can become anything. */
  form: "plain" | "pattern" | "unknown";
}

export interface SimpleCommand {
  /** Each is `NAME=VALUE`. */
  variables: string[];
  words: Word[];
  /** Where it may run. The line's first folder stands in for one that cannot be known. */
  folders?: string[];
  /** A `cd`, the setting of free variables, or a `cat` that only passes on a text. Only a deny rule is asked about it. */
  free?: boolean;
}

/** All that a shell line can do, whichever of its branches run. */
export interface Script {
  commands: SimpleCommand[];
  /** The folders that it enters or runs a command in. */
  folders: Set<string>;
  /** The files of its redirections. `undefined` is a file whose name cannot be known. */
  writes: Set<string | undefined>;
  reads: Set<string | undefined>;
  /** The first part whose effect cannot be known before it runs. */
  unknown?: string;
  /** It could not be parsed, so it may hold commands that are not listed. */
  broken?: boolean;
}

/** The folders that the shell may be in at some point. `undefined` is one that cannot be known. */
type Folders = readonly (string | undefined)[];

/** Where the shell may be after a command has succeeded, and after it has failed. */
interface After {
  success: Folders;
  failure: Folders;
}

const mostFolders = 16;

/** Syntax that does nothing but run the commands inside it. */
const plainSyntax = ["Script", "CompoundList", "BraceGroup", "If", "Elif", "While", "Time", "Negation"];

/** Built-in commands that change the folder in a way that is not followed here. */
const movesUnseen = /^(?:pushd|popd|chdir|(?:(?:builtin|command) (?:-\S+ )*)+(?:cd|pushd|popd))(?: |$)/;

/** Built-in commands that take a variable's name, which can be `PATH` or hold a command in its index. */
const takesVariableName = /^(?:read(?: |$)|printf -v|wait -\w*p|(?:test|\[) (?:.* )?-v )/s;

function union(...lists: Folders[]): Folders {
  const folders = [...new Set(lists.flat())];
  return folders.length > mostFolders ? [undefined] : folders;
}

const either = ({ success, failure }: After) => union(success, failure);
const staysIn = (folders: Folders): After => ({ success: folders, failure: folders });

export function readScript(line: string, cwd: string): Script {
  const reader = new ScriptReader(line, cwd);
  if (line.length > longestLine || line.includes("\0")) reader.giveUp();
  else reader.read(parse(line), [cwd]);
  const { script } = reader;
  // After `1<file`, writing to `/dev/stdout` writes to that file.
  if (reader.reopensOutput && /\d<|<&|>&[03-9]/.test(line.replaceAll("\\\n", "")))
    for (const path of script.reads) script.writes.add(path);
  return script;
}

class ScriptReader {
  readonly script: Script = { commands: [], folders: new Set(), writes: new Set(), reads: new Set() };
  readonly #line: string;
  readonly #cwd: string;
  reopensOutput = false;
  #onlyCdSoFar = true;

  constructor(line: string, cwd: string) {
    this.#line = line;
    this.#cwd = cwd;
  }

  giveUp(): void {
    this.script.broken = true;
  }

  read(node: SyntaxNode, folders: Folders): After {
    switch (node.type) {
      case "Command":
        return this.#command(node, folders);
      case "AndOr":
        return this.#andOr(node, folders);
      case "Pipeline":
        return this.#pipeline(node, folders);
      case "Statement": {
        const after = this.read(node.command, folders);
        return node.background ? staysIn(folders) : after;
      }
      case "Subshell":
        this.read(node.body, folders);
        return staysIn(folders);
      case "Redirected":
        for (const redirect of node.redirects) this.#redirect(redirect, folders);
        return staysIn(union(folders, either(this.read(node.command, folders))));
      default:
        return this.#inOrder(node, folders);
    }
  }

  #inOrder(node: SyntaxNode, folders: Folders): After {
    if (node.type === "Script" && node.errors?.length) this.giveUp();
    if (!plainSyntax.includes(node.type)) this.#cannotKnow(node);
    const repeats = /While|For|Select|Function/.test(node.type);
    if (repeats) this.#onlyCdSoFar = false;
    const runsEveryChild = /^(?:Script|CompoundList|BraceGroup)$/.test(node.type);
    let reached = folders;
    forEachChild(node, (child) => {
      reached = union(runsEveryChild ? [] : reached, either(this.read(child, reached)));
    });
    // A loop can go on from folder to folder, and a function can be called in any.
    if (!repeats || reached.every((folder) => folders.includes(folder))) return staysIn(reached);
    this.#cannotKnow(node);
    if (this.script.writes.size > 0) this.script.writes.add(undefined);
    return staysIn([undefined]);
  }

  #andOr({ commands, operators }: AndOr, folders: Folders): After {
    let after: After = { success: folders, failure: [] };
    for (const [index, command] of commands.entries()) {
      const onFailure = operators[index - 1] === "||";
      const next = this.read(command, onFailure ? after.failure : after.success);
      after = onFailure
        ? { success: union(after.success, next.success), failure: next.failure }
        : { success: next.success, failure: union(after.failure, next.failure) };
    }
    return after;
  }

  /** Bash runs each part in a shell of its own, but zsh runs the last one itself. */
  #pipeline({ commands }: Pipeline, folders: Folders): After {
    const last = commands.map((command) => this.read(command, folders)).at(-1);
    return staysIn(union(folders, last ? either(last) : []));
  }

  #command(node: Command, folders: Folders): After {
    for (const redirect of node.redirects) this.#redirect(redirect, folders);
    // To dash, `a &>file b` is the two commands `a &` and `b`.
    const bothOutputs = node.redirects.find(({ operator }) => operator.startsWith("&"));
    const given = [...(node.name ? [node.name] : []), ...node.args];
    if (bothOutputs && given.some(({ pos }) => pos > bothOutputs.pos)) this.giveUp();

    const assignments = node.prefix.filter((part) => part.type === "Assignment");
    const variables = assignments.map((assignment) => this.#word(assignment, folders).text);
    const words = given.map((word) => this.#word(word, folders));
    const [program, ...args] = words.map(({ text }) => text);
    const setsVariables = program === undefined || (program === "export" && args.length > 0);
    const free =
      variables.every(isFreeVariable) && (setsVariables ? args.every(isFreeVariable) : program === "cd");
    this.script.commands.push({ variables, words, free, folders: folders.map((each) => each ?? this.#cwd) });

    if (program === "cd") return this.#changeFolder(node, folders);
    this.#onlyCdSoFar = false;
    if (!free) this.#enter(node, folders);
    const text = [program, ...args].join(" ");
    if (words[0]?.form === "pattern" || takesVariableName.test(text)) this.#cannotKnow(node);
    return staysIn(movesUnseen.test(text) ? [undefined] : folders);
  }

  #changeFolder(node: Command, folders: Folders): After {
    const [target, ...others] = node.args.filter(({ text }, index) => index > 0 || !/^-[-LP]$/.test(text));
    const name = target ? pathOf(target) : absolutePath("~", "");
    // With CDPATH set, a bare name is looked for in other folders first.
    const searched = Boolean(process.env.CDPATH) && !/^\.{0,2}(?:\/|$)/.test(name ?? "");
    const known = others.length === 0 && !searched && !/^[-+]/.test(name ?? "");
    // The shell first takes `link/..` as text, and follows the link if that fails.
    const reached = union(
      resolveIn(folders, known ? name : undefined, (path, folder) => resolve(folder, path)),
      resolveIn(folders, known ? name : undefined, absolutePath),
    );
    this.#enter(node, reached);
    // Until another command has run, the disk is as it is now.
    const isFirst = node.redirects.length === 0 && this.#onlyCdSoFar;
    return { success: reached, failure: isFirst && reached.every(canEnter) ? [] : folders };
  }

  #enter(node: Command, folders: Folders): void {
    for (const folder of folders) {
      if (folder === undefined) this.#cannotKnow(node);
      else this.script.folders.add(folder);
    }
  }

  #redirect(node: Redirection, folders: Folders): void {
    if (node.descriptor?.type === "FileDescriptorVariable") this.#cannotKnow(node);
    if (node.type === "HereDoc") {
      // Shells disagree on where a here-document ends when one of its lines is continued.
      if (!node.closing || (!node.delimiter?.quoted && node.body.text.includes("\\\n"))) this.giveUp();
      for (const part of node.body.parts ?? []) this.#formOf(part, folders);
      return;
    }
    if (!node.target) return this.giveUp();
    const { text } = this.#word(node.target, folders);
    const copiesDescriptor = node.operator.endsWith("&");
    if (node.type === "HereString" || text === "/dev/null") return;
    if (copiesDescriptor && /^(?:\d+-?|-)$/.test(text)) return;

    const { reads, writes } = this.script;
    if (/^\/dev\/(?:std(?:out|err)|fd\/[12])$/.test(text)) this.reopensOutput = true;
    else {
      // Bash expands the word after `>&` twice, and opens a socket for `/dev/tcp`. To zsh, `>!` is an operator.
      const special =
        (copiesDescriptor && /[^\w./-]/.test(text)) || /^(?:[!=]|\/dev\/(?:tcp|udp)\/)/.test(text);
      const paths = resolveIn(folders, special ? undefined : pathOf(node.target), absolutePath);
      if (paths.includes(undefined)) this.#cannotKnow(node);
      for (const path of paths) (node.operator === "<" ? reads : writes).add(path);
    }
  }

  #word(node: CommandArgument, folders: Folders): Word {
    const quotedText = node.type === "Word" ? hereText(node.text, this.#line.slice(node.end)) : undefined;
    if (quotedText !== undefined) {
      this.script.commands.push({ variables: [], words: [{ text: "cat", form: "plain" }], free: true });
      return { text: quotedText, form: "plain" };
    }
    if (node.type === "Word") return { text: node.value, form: this.#formOf(node, folders) };
    const form = this.#formOf(node.value, folders);
    if (node.index) this.#formOf(node.index, folders);
    if (node.index || node.append) this.#cannotKnow(node);
    return { text: node.value.type === "Word" ? `${node.name}=${node.value.value}` : node.text, form };
  }

  /** Also reads the commands that are substituted in the word. */
  #formOf(node: SyntaxNode, folders: Folders): Word["form"] {
    if (node.type === "Literal" || node.type === "SingleQuoted") return "plain";
    if (node.type !== "Word" && node.type !== "DoubleQuoted" && node.type !== "Glob") {
      // dash has no `$'…'`, so it would end the quote at a `\'`.
      if (node.type === "AnsiCQuoted" && node.text.includes("\\'")) this.giveUp();
      this.read(node, folders);
      return "unknown";
    }
    const forms = (node.parts ?? []).map((part) => this.#formOf(part, folders));
    if (forms.includes("unknown")) return "unknown";
    return node.type === "Glob" || forms.includes("pattern") ? "pattern" : "plain";
  }

  #cannotKnow(node: SyntaxNode): void {
    this.script.unknown ??= this.#line.slice(node.pos, node.end);
  }
}

/** The text of `"$(cat <<'EOF' … EOF)"`, which is how agents pass a message of several lines. `rest` follows it in the line. */
function hereText(word: string, rest: string): string | undefined {
  const [, option = "", , end = "", body] =
    /^([\w=-]*)"\$\(cat << ?(['"])(\w+)\2\n(.*)\n\3\n[ \t]*\)"$/s.exec(word) ?? [];
  // Bash also ends the text at a line such as `EOF)`.
  if (body === undefined || `\n${body}`.includes(`\n${end}`)) return undefined;
  // The old bash of macOS looks for the closing bracket first, and takes the text's own brackets and quotes for code.
  const unpaired = body.replace(/(?<!\\)\([^()'"`\\#\n]*\)/g, "");
  const endsElsewhere = /^[^)]*\).*["$`]/s.test(unpaired) || (/['"`(]/.test(unpaired) && rest.includes(")"));
  if (process.platform === "darwin" && endsElsewhere) return undefined;
  return option + body.slice(0, body.split("").findLastIndex((char) => char !== "\n") + 1);
}

function canEnter(folder: string | undefined): boolean {
  return folder !== undefined && isFolder(`${folder}/.`);
}

function isLiteral(node: SyntaxNode): boolean {
  if (node.type === "Word" || node.type === "DoubleQuoted") return (node.parts ?? []).every(isLiteral);
  return node.type === "Literal" || node.type === "SingleQuoted";
}

/** The path that a word names, if that can be known. Only an unquoted `~` is the home folder. */
function pathOf(word: CommandArgument): string | undefined {
  if (word.type !== "Word" || !isLiteral(word)) return undefined;
  if (/^~(?:\/|$)/.test(word.text)) return absolutePath("~", "") + word.value.slice(1);
  return word.value.includes("~") && /^~|[=:]~/.test(word.value) ? undefined : word.value;
}

function resolveIn(
  folders: Folders,
  path: string | undefined,
  join: (path: string, folder: string) => string,
): Folders {
  if (path === undefined) return [undefined];
  if (isAbsolute(path)) return [join(path, path)];
  return folders.map((folder) => folder && join(path, folder));
}
