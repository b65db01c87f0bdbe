import { agentFlags, sessionFlags } from "../launch/flags.js";
import { jsonFlag, seconds } from "../program/flags.js";
import type { CommandSpec } from "../program/types.js";
import { copyFlags, limitFlags } from "../task/flags.js";

export const compareCommand: CommandSpec = {
  name: "compare",
  summary: "give several engines one task, each in its own copy",
  operands: "[targets-then-prompt...]",
  flags: [
    { syntax: "--check <line>", help: "run this in each copy, to see whose work passes" },
    { syntax: "--apply", help: "apply the smallest passing patch" },
    ...copyFlags,
    jsonFlag,
    ...sessionFlags.map((flag) =>
      flag.syntax.startsWith("--approve ") ? { ...flag, help: "what is allowed, by default edits" } : flag,
    ),
    ...agentFlags.filter(({ syntax }) => !/^--(host|record) /.test(syntax)),
    ...limitFlags,
    { syntax: "--timeout <seconds>", help: "how long each agent's turn may take", parse: seconds },
  ],
  examples: ['rollcall compare claude codex kimi "Fix the failing test" --check "npm test"'],
  load: async () => (await import("../commands/compare.js")).compare,
};
