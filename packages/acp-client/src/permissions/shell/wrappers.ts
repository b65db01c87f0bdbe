import type { Word } from "./read-script.js";

/** What one program, given its arguments, goes on to run. */
export interface Wrapped {
  /** Commands that it does run. */
  commands?: Word[][];
  /** Shell lines that it does run. */
  lines?: Word[];
  /** Whether it may run a command that starts at any of its arguments. */
  anyArgument?: boolean;
  /** Whether it runs commands that its arguments do not show, as `sh script` does. */
  hidden?: boolean;
}

interface Wrapper {
  /** The letters of its options that stand alone, and of those that take a value. */
  flags?: string;
  valued?: string;
  /** How many words come between its options and the command. */
  operands?: number;
}

const wrappers = new Map<string, Wrapper>([
  ["builtin", {}],
  ["busybox", {}],
  ["command", { flags: "p" }],
  ["doas", { flags: "n", valued: "u" }],
  ["env", { flags: "i0v", valued: "uC" }],
  ["exec", { flags: "cl", valued: "a" }],
  ["ionice", { flags: "t", valued: "cn" }],
  ["nice", { flags: "0123456789", valued: "n" }],
  ["nohup", {}],
  ["setsid", { flags: "cfw" }],
  ["stdbuf", { valued: "ioe" }],
  ["sudo", { flags: "EHnb", valued: "ug" }],
  ["time", { flags: "pv", valued: "fo" }],
  ["timeout", { flags: "v", valued: "ks", operands: 1 }],
  ["xargs", { flags: "0rtx", valued: "adEILnPs" }],
]);

const posixShell = /^(?:ba|z|da|k|mk|a)?sh$/;
const runsHiddenCommands = /^(?:\.|source|fish|t?csh|nu|cmd|powershell|pwsh|su|ssh|hash|at|batch)$/;

/** Some of their arguments are shell lines. */
const takesLines =
  /^(?:watch|parallel|script|flock|tmux|screen|npx|pnpx|bunx|concurrently|nodemon|hyperfine|entr)$/;

/** So are those of `npm exec` and its like. */
const packageManagers = /^(?:npm|pnpm|yarn|bun)$/;
const runsLine = /^(?:exec?|x|dlx|explore|-c|--shell-mode)$/;

/** Programs whose arguments are data. Any other program may be a wrapper that is not listed here. */
const runsNothing = new Set(
  `[ awk basename cat cd chmod cmp cp cut diff dirname du echo egrep export false fgrep file gh grep head help jq less
  ln ls man mkdir mv printf pwd rg rm rmdir sed sort stat tail tee test touch tr tree true type uniq wc whereis
  which`.split(/\s+/),
);

/** In `npm rm` or `docker kill`, the second word is the tool's own, and no program. */
const hasSubcommands = /^(?:npm|pnpm|yarn|bun|docker|podman|kubectl|cargo|go|pip3?|brew|apt|apt-get|make)$/;
const ownSubcommand =
  /^(?:add|build|container|cp|image|install|kill|link|ls|pull|push|remove|rm|test|volume)$/;

const plainWord = (text: string): Word => ({ text, form: "plain" });
const unknownWord: Word = { text: "", form: "unknown" };

export function programName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function wrappedBy(program: string, args: readonly Word[]): Wrapped {
  const wrapper = wrappers.get(program);
  if (program === "command" && /^-p?[vV]$/.test(args[0]?.text ?? "")) return {};
  if (wrapper) return afterOptions(program, wrapper, args);
  if (posixShell.test(program)) return shellArguments(args);
  if (program === "eval") return { lines: [joined(args)] };
  if (program === "trap") return { lines: [...args] };
  if (program === "alias") return { hidden: args.length > 0 };
  if (program === "find") return { commands: findCommands(args) };
  if (hasSubcommands.test(program) && ownSubcommand.test(args[0]?.text ?? "")) return {};
  if (program === "git") return gitArguments(args);
  // Git's subcommands are programs too.
  if (program.startsWith("git-"))
    return { commands: [[plainWord("git"), plainWord(program.slice(4)), ...args]] };
  const execs = packageManagers.test(program) && args.some(({ text }) => runsLine.test(text));
  if (execs || takesLines.test(program)) return { anyArgument: true, lines: linesAmong(args, "c") };
  return { anyArgument: !runsNothing.has(program), hidden: runsHiddenCommands.test(program) };
}

/** The arguments that may be shell lines, also those that are joined to an option, as in `--call=LINE` or `-cLINE`. */
function linesAmong(args: readonly Word[], letter: string): Word[] {
  const option = new RegExp(`^(?:--[\\w-]+=|-${letter}=?)`);
  return args.flatMap((word, index) => {
    const text = word.text.replace(option, "");
    const isValue =
      word.text.startsWith("--call=") || [`-${letter}`, "--call"].includes(args[index - 1]?.text ?? "");
    return isValue || /[\s;&|>]/.test(text) ? { ...word, text } : [];
  });
}

function joined(words: readonly Word[]): Word {
  const form = words.every((word) => word.form === "plain") ? "plain" : "unknown";
  return { text: words.map(({ text }) => text).join(" "), form };
}

function afterOptions(program: string, wrapper: Wrapper, args: readonly Word[]): Wrapped {
  const { flags = "", valued = "", operands = 0 } = wrapper;
  const option = new RegExp(`^-[${flags}]*(?:([${valued}])(.*))?$`, "s");
  let placeholder: string | undefined;
  let at = 0;
  for (; /^-|^\w+=/.test(args[at]?.text ?? ""); at++) {
    const text = args[at]?.text ?? "";
    const [known, letter, attached] = option.exec(text) ?? [];
    // An option that is not listed may take a value, or a whole line as `env -S` does.
    if (!known && text.startsWith("-") && text !== "--") {
      const lines = args.map((word) => ({ ...word, text: word.text.replace(/^(?:--[\w-]+=|-\w*S)/, "") }));
      return {
        lines: lines.filter(({ text }) => /\s/.test(text)),
        anyArgument: true,
        hidden: /^(?:xargs|sudo|doas)$/.test(program) || /^-(?:\w*S|-sp)/.test(text),
      };
    }
    const value = letter && (attached || args[++at]?.text);
    if (letter === "I") placeholder = value;
  }
  // An expansion can be several words, and so hold the command.
  const hidden = args.slice(0, at + operands).some(({ form }) => form === "unknown");
  const command = args.slice(at + operands);
  if (program !== "xargs") return { commands: [command], hidden };
  if (placeholder) return { commands: [withPlaceholder(command, placeholder)], hidden };
  return { commands: command.length > 0 ? [[...command, unknownWord]] : [], hidden };
}

function withPlaceholder(words: readonly Word[], placeholder: string): Word[] {
  return words.map((word) => (word.text.includes(placeholder) ? { ...word, form: "unknown" } : word));
}

/** Without `-c`, a shell runs a file or its input. */
function shellArguments(args: readonly Word[]): Wrapped {
  if (args.length === 1 && args[0]?.text === "--version") return {};
  const isOption = ({ text }: Word, index: number) =>
    /^[-+]/.test(text) || /^[-+]\w*[oO]$/.test(args[index - 1]?.text ?? "");
  const at = args.findIndex((word, index) => !isOption(word, index));
  const line = args[at];
  return line && args.slice(0, at).some(({ text }) => /^-\w*c/.test(text))
    ? { lines: [line] }
    : { hidden: true };
}

function findCommands(args: readonly Word[]): Word[][] {
  const commands: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of withPlaceholder(args, "{}")) {
    if (open && (word.text === ";" || (word.text === "+" && open.at(-1)?.text === "{}"))) open = undefined;
    else if (open) open.push(word);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word.text)) {
      open = [];
      commands.push(open);
    }
  }
  return commands;
}

/** Git's own options come before its subcommand, and these are the ones that take a value. */
export function gitSubcommandAt(args: readonly Word[]): number {
  let at = 0;
  while (args[at]?.text.startsWith("-")) {
    at += /^(?:-[Cc]|--(?:git-dir|work-tree|namespace|config-env|attr-source))$/.test(args[at]?.text ?? "")
      ? 2
      : 1;
  }
  return at;
}

function gitArguments(args: readonly Word[]): Wrapped {
  const at = gitSubcommandAt(args);
  const setsCommand = ({ text }: Word) =>
    /^(?:--config-env=)?(?:alias\.|[\w.]*(?:command|pager|editor|fsmonitor)=(?!cat$|true$))/i.test(text);
  if (args.slice(0, at).some(setsCommand)) return { hidden: true };
  const [subcommand, ...rest] = args.slice(at);
  const implied = impliedByGit(subcommand?.text ?? "", rest);
  if (implied) return { commands: [[plainWord("git"), ...implied]] };
  if (!/^(?:rebase|bisect|submodule|filter-branch|difftool)$/.test(args[at]?.text ?? "")) return {};
  return { anyArgument: true, lines: linesAmong(args, "x") };
}

/** The plain git command whose work this one does, as `git subtree push` does that of `git push`. */
function impliedByGit(subcommand: string, args: readonly Word[]): Word[] | undefined {
  if (/^(?:send-pack|http-push)$/.test(subcommand)) return [plainWord("push"), ...args];
  if (!/^(?:subtree|subrepo|lfs|for-each-repo)$/.test(subcommand)) return undefined;
  const action = args.find(
    ({ text, form }) => form === "unknown" || /^(?:push|pull|fetch|merge|clone)$/.test(text),
  );
  return action && [action, ...args.filter((word) => word !== action)];
}
