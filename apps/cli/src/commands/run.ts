import { agentFlags, conversationFlags, ownerFlags, sessionFlags } from "../launch/flags.js";
import { readLaunch } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import { type CommandSpec, formatFlag, type Invocation, strictFlag, timeoutFlag } from "../program/flags.js";
import { checkUseOfStdin, readPrompt, splitOperands, withAttachments } from "../run/prompt.js";
import { type RunFlags, type RunRequest, showTurn } from "../run/show.js";
import { runOnce } from "../run/turn.js";
import { asksForTask, taskFlags } from "../task/flags.js";

export const runCommand: CommandSpec = {
  name: "run",
  summary: "run one turn; - sends stdin as the prompt, or after it",
  operands: "[target] [prompt] [-]",
  takesArgv: true,
  flags: [
    formatFlag,
    {
      syntax: "--attach <file>",
      help: "send a file or a pipe with the prompt, or - for stdin",
      repeatable: true,
    },
    ...conversationFlags,
    ...ownerFlags,
    ...taskFlags,
    ...sessionFlags,
    strictFlag,
    ...agentFlags,
    timeoutFlag("give up after this long, start-up included"),
  ],
  examples: [
    'rollcall run demo "Hello"',
    'rollcall run kimi "Fix the failing test" --approve edits --allow "execute:npm test"',
    'git diff | rollcall run grok "Review this" -',
    'rollcall run claude "Fix the failing test" --approve all --until "npm test" --patch fix.patch',
    'rollcall run "Hello" -- my-agent --acp',
  ],
  // Imported from the start, since scripts call it in loops and every file adds to a start.
  load: async () => run,
};

async function run(invocation: Invocation<RunFlags>): Promise<number> {
  const { flags } = invocation;
  if (flags.detach) {
    return withRequest(invocation, new AbortController().signal, (await import("../run/detach.js")).detach);
  }
  // A task keeps its own time, which is stored with it and holds without this command.
  const timeout = flags.timeout && flags.timeout + (asksForTask(flags) ? 1 : 0);
  return showTurn({ ...flags, timeout }, (renderer, interrupts) =>
    withRequest(invocation, interrupts.cancel, (request) => runOnce(request, renderer, interrupts)),
  );
}

/** Reads the config, the prompt and the attachments, which last while `use` runs. */
async function withRequest<Result>(
  invocation: Invocation<RunFlags>,
  signal: AbortSignal,
  use: (request: RunRequest) => Promise<Result>,
): Promise<Result> {
  const { flags } = invocation;
  const setup = await readSetup(flags);
  const { name, ...source } = splitOperands(invocation, setup);
  const launch = await readLaunch(setup, name, invocation, {
    warmByDefault: setup.defaults.warm,
    isTask: asksForTask(flags),
  });
  checkUseOfStdin(source.readsStdin, flags, "put - after the prompt, or give --attach -");
  const prompt = await readPrompt(source, signal);
  return withAttachments(flags.attach ?? [], signal, (attachments) =>
    use({ ...launch, flags, prompt, attachments }),
  );
}
