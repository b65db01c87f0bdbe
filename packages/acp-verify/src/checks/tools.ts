import type { ToolCall } from "@rollcall/acp-client";
import type { ToolUse } from "@rollcall/engine-profiles/recipes";
import type { Trial } from "../trial/trial.js";
import { describeEnd, job, type LabFile, labFile, play, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, ensureUnless, quote, toolsOf } from "./check.js";

const read: Check = {
  about: "The model can read a file, and the call shows it.",
  needs: "tools",
  async run(trial) {
    const word = token("content");
    const file = labFile(trial.lab.workspace, `${word}\n`);
    const { call, modelSaw } = await use(trial, toolsOf(trial).read(file.path));
    ensure(modelSaw.includes(word), `The model got ${quote(modelSaw)} in place of the file's text.`);
    ensureCall(call, "completed");
    ensure(
      call.paths.includes(file.path) || call.command?.includes(file.name),
      "The call does not name the file.",
    );
    const limit = ensureUnless(
      trial,
      "no-read-output",
      call.output?.includes(word),
      "The call lacks the file's text.",
    );
    return `The file's text reached the model, and the call showed as completed.${limit}`;
  },
};

const write: Check = {
  about: "The model can write a file, and the call shows the diff.",
  needs: "tools",
  async run(trial) {
    const word = token("content");
    const file = labFile(trial.lab.workspace);
    const { call, modelSaw } = await use(trial, toolsOf(trial).write(file.path, `${word}\n`));
    ensure(
      file.read()?.trimEnd() === word,
      `The file was not written. The model was told ${quote(modelSaw)}.`,
    );
    ensureChange(call, file, word);
    return "A new file held the model's text, and the call showed its path and diff.";
  },
};

const edit: Check = {
  about: "The model can change one line of a file, and the call shows the diff.",
  needs: "tools",
  async run(trial) {
    const [before, after] = [token("before"), token("after")];
    const file = labFile(trial.lab.workspace, `first\n${before}\nlast\n`);
    const tools = toolsOf(trial);
    // Several agents refuse to edit a file that the model has not read.
    const { call, modelSaw } = await use(trial, tools.read(file.path), tools.edit(file.path, before, after));
    ensure(
      file.read() === `first\n${after}\nlast\n`,
      `The file holds ${quote(file.read() ?? "")}. The model was told ${quote(modelSaw)}.`,
    );
    ensureChange(call, file, after);
    return "One line of a file changed and the rest stayed, and the call showed its path and diff.";
  },
};

const shell: Check = {
  about: "The model can run a command, and the call shows it and its output.",
  needs: "shell",
  async run(trial) {
    const word = token("output");
    const trace = labFile(trial.lab.workspace);
    const command = job(trial, `echo > ${trace.name}; echo ${word}`);
    const { call, modelSaw } = await use(trial, toolsOf(trial).shell(command));
    ensure(trace.read() !== undefined, `The command did not run. The model was told ${quote(modelSaw)}.`);
    ensure(modelSaw.includes(word), `The model got ${quote(modelSaw)} in place of the command's output.`);
    ensureCall(call, "completed");
    ensure(call.command === command, `The call gives its command as ${quote(call.command ?? "")}.`);
    const limit = ensureUnless(
      trial,
      "loses-output",
      call.output?.includes(word),
      "The call lacks the output.",
    );
    return `The command ran, its output reached the model, and the call showed as completed.${limit}`;
  },
};

const failedCommand: Check = {
  about: "A command that fails is shown as failed, with its exit code.",
  needs: "shell",
  async run(trial) {
    const trace = labFile(trial.lab.workspace);
    const command = job(trial, `echo > ${trace.name}; echo failing; exit 3`);
    const { call, modelSaw } = await use(trial, toolsOf(trial).shell(command));
    ensure(trace.read() !== undefined, `The command did not run. The model was told ${quote(modelSaw)}.`);
    ensureCall(call, "failed");
    ensure((call.exitCode ?? 3) === 3, `The command exited 3, and the call says ${call.exitCode}.`);
    const limit = ensureUnless(trial, "no-exit-code", call.exitCode === 3, "The call lacks the exit code.");
    return `A command that exited 3 showed as failed${limit ? `.${limit}` : ", with that code."}`;
  },
};

export const toolChecks: Checks = { read, write, edit, shell, failedCommand };

/** Has the model call these tools. Gives the last call as we saw it, and its result as the model did. */
async function use(trial: Trial, ...tools: ToolUse[]): Promise<{ call?: ToolCall; modelSaw: string }> {
  const steps = tools.map((tool) => ({ tool }));
  const { result, requests } = await play(trial, await trial.session(), steps);
  ensure(result.outcome === "completed", describeEnd(result));
  const last = tools.length - 1;
  const modelSaw = requests.find((request) => request.toolResults.length > last)?.toolResults[last];
  return { call: result.toolCalls.at(-1), modelSaw: modelSaw ?? "" };
}

function ensureCall(call: ToolCall | undefined, status: string): asserts call {
  ensure(call, "The tool ran, but no call was shown.");
  ensure(call.status === status, `The call ended as ${call.status}, and should be ${status}.`);
}

function ensureChange(call: ToolCall | undefined, { path }: LabFile, word: string): void {
  ensureCall(call, "completed");
  ensure(call.paths.includes(path), "The call does not name the file.");
  ensure(
    call.diffs.some((diff) => diff.path === path && (diff.newText ?? diff.patch)?.includes(word)),
    "The call has no diff with the new text.",
  );
}
