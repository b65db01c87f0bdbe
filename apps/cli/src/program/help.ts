import type { CommandSpec, Flag } from "./types.js";

/** A command with fewer flags than this lists them in one group. */
const fewFlags = 12;

/** In the order in which they are shown. A flag that is in none comes last. */
const groups: readonly (readonly [string, RegExp])[] = [
  ["Input and output", /^--(format|attach|json|record)$/],
  ["The agent", /^--(model|mode|effort|instructions|mcp-config|cwd|endpoint|env|protocol|host)$/],
  ["Approval", /^--(approve|allow|deny|strict)$/],
  ["The sandbox", /^--((no-)?sandbox|read-only|allow-(?!repo).*)$/],
  ["Conversations", /^--(session|continue|resume|(no-)?warm.*|detach|answer-timeout)$/],
  [
    "Tasks",
    /^--(schema|until|attempts|patch|apply|copy|setup|check <line>|check-(timeout|first)|protect|may-change|worktree|branch|retries|delegate)$/,
  ],
  ["Limits", /^--(max-.*|(idle-)?timeout)$/],
];

/** The flags in the order of their groups, each with its group's heading if it has one. */
export function groupFlags(flags: readonly Flag[]): { flag: Flag; heading?: string }[] {
  if (flags.length < fewFlags) return flags.map((flag) => ({ flag }));
  const placeOf = ({ syntax }: Flag) => {
    const index = groups.findIndex(
      ([, names]) => names.test(syntax) || names.test(syntax.split(" ")[0] ?? ""),
    );
    return index === -1 ? groups.length : index;
  };
  return flags
    .toSorted((left, right) => placeOf(left) - placeOf(right))
    .map((flag) => ({ flag, heading: `${groups[placeOf(flag)]?.[0] ?? "Options"}:` }));
}

const approval = `Approval levels, for --approve:
  none    nothing
  reads   reading and searching in the workspace
  edits   also changing files there, except protected ones such as .git
  all     everything

Rule kinds, for --allow and --deny:
  execute:LINE            a command, where * is any text: 'execute:npm test *'
  read, search:GLOB       files to look at: 'read:docs/**'
  edit, delete, move:GLOB files to change: 'edit:src/**'
  fetch:URL               a page: 'fetch:https://example.com/*'
  mcp:SERVER[/TOOL]       the tools of an MCP server
  think, switch_mode      a plan, or a change of mode`;

export const exitCodeHelp = `Exit codes:
  0    success
  1    the agent failed, or verify found a fault
  2    a mistake in the arguments or the config
  3    a timeout
  4    the agent or its sandbox is not installed, or did not start
  5    a login is needed
  6    the turn did not complete: it was cancelled, denied, refused, cut short or empty
  7    a task's check did not pass, or --strict found a call
  130  interrupted by Ctrl-C`;

/** What follows the list of a command's flags. */
export function helpAfterFlags({ flags = [], examples }: CommandSpec): string {
  const approves = flags.some(({ syntax }) => syntax.startsWith("--approve "));
  const sections = [
    ...(approves ? [approval, exitCodeHelp] : []),
    ...(examples ? [`Examples:\n  ${examples.join("\n  ")}`] : []),
  ];
  return sections.map((section) => `\n${section}`).join("\n");
}
