import { agentFlags, sessionFlags } from "../launch/flags.js";
import { seconds } from "../program/flags.js";
import type { CommandSpec } from "../program/types.js";
import { limitFlags, wholeNumber } from "../task/flags.js";
import { queueFlag } from "./flags.js";

const otherHelp: Readonly<Record<string, string>> = {
  "--approve <level>": "the most that a task may approve, by default the config's, else all",
  "--allow <rule>": "a task may also allow this rule",
  "--model <model>": "the model of a task that names none",
  "--no-sandbox": "use no sandbox: whoever can write to the queue can then run anything here",
};

export const workerCommand: CommandSpec = {
  name: "worker",
  summary: "run the tasks of a queue on this machine, in the sandbox",
  flags: [
    queueFlag,
    { syntax: "--engine <id>", help: "serve this engine (default: all that answer)", repeatable: true },
    { syntax: "--jobs <n>", help: "how many tasks run at once, by default 4", parse: wholeNumber },
    {
      syntax: "--lost-after <seconds>",
      help: "after this much silence, other workers get its tasks; by default 300",
      parse: seconds,
    },
    { syntax: "--allow-repo <url>", help: "fetch only repositories under this URL", repeatable: true },
    ...[...sessionFlags, ...agentFlags, ...limitFlags]
      .filter(({ syntax }) => !/^--(cwd|host|record|protocol|instructions|protect|may-change) /.test(syntax))
      .map((flag) => ({ ...flag, help: otherHelp[flag.syntax] ?? flag.help })),
    { syntax: "--timeout <seconds>", help: "the longest that a task may take", parse: seconds },
  ],
  examples: ["rollcall worker --queue postgres://rollcall@db.internal/rollcall --engine claude --jobs 8"],
  load: async () => (await import("../commands/worker.js")).worker,
};
