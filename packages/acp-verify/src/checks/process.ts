import type { ExitStatus } from "@rollcall/acp-transport";
import { auditFrames } from "../schema/audit.js";
import { oncePerTrial, type Trial } from "../trial/trial.js";
import { endlessJob, play } from "../trial/turns.js";
import { type Check, ensure, Finding, quote, toolIfAny } from "./check.js";

/** Closes the agent, but gives it ample time before any signal. Resolves with how it exited unaided, if it did. */
export const exitAtEndOfInput: (trial: Trial) => Promise<ExitStatus | undefined> = oncePerTrial(
  async (trial) => {
    const { watch } = await trial.running();
    const unaided = trial
      .eventually(() => watch.exit !== undefined, 2)
      .then(
        () => watch.exit,
        () => undefined,
      );
    watch.reprieve = unaided;
    await trial.stop();
    return unaided;
  },
);

export const cleanExit: Check = {
  about: "The agent exits 0 by itself at the end of its input.",
  async run(trial) {
    const status = await exitAtEndOfInput(trial);
    ensure(status, "The agent went on running after its input had ended.");
    ensure(
      status.code === 0,
      `At the end of its input the agent ended with ${status.signal ?? `code ${status.code}`}.`,
    );
    return "The agent exited 0 by itself at the end of its input.";
  },
};

export const noOrphans: Check = {
  about: "Closing the agent leaves no process behind.",
  async run(trial) {
    await trial.running();
    if (!(await trial.lab.processes())) throw new Finding("untested", "Only Linux can list what is left.");
    const busy = await startCommand(trial);
    await trial.stop();
    const left = async () => (await trial.lab.processes()) ?? [];
    await trial.eventually(async () => (await left()).length === 0, 0.2);
    const commands = (await left()).map(({ command }) => quote(command));
    ensure(commands.length === 0, `Still running after close: ${commands.join(", ")}.`);
    return `Closing the agent ${busy ? "in the middle of a command" : "while it was idle"} left no process.`;
  },
};

export const cleanStdout: Check = {
  about: "Stdout holds frames and nothing else.",
  async run({ noise, frames }) {
    ensure(noise.length === 0, `Stdout held text that is no frame, first ${quote(noise[0] ?? "")}.`);
    return `Stdout held ${frames.filter(({ dir }) => dir === "in").length} frames and nothing else.`;
  },
};

export const schema: Check = {
  about: "The agent's frames fit the protocol's schema.",
  async run({ frames }) {
    const { checked, faults } = auditFrames(frames, "in");
    const kinds = [...new Set(faults)].slice(0, 3).join("; ");
    ensure(faults.length === 0, `${faults.length} of ${checked} frames do not fit the schema: ${kinds}.`);
    return `All ${checked} of the agent's frames for standard methods fit the schema.`;
  },
};

/** Leaves a turn in the middle of a command, where there is a recipe and the agent runs commands at all. */
async function startCommand(trial: Trial): Promise<boolean> {
  const { command, started } = endlessJob(trial);
  const tool = trial.lab.pointed && toolIfAny(trial, ({ shell }) => shell(command));
  const session = tool && (await trial.session().catch(() => undefined));
  if (!tool || !session) return false;
  let over = false;
  const end = () => {
    over = true;
  };
  play(trial, session, [{ tool }]).then(end, end);
  await trial.eventually(() => over || started(), 4);
  return started();
}
