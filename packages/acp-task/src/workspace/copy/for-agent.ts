import { omit, RollcallError } from "@rollcall/helpers";
import { type CheckPlace, openChecker } from "../../check/checker.js";
import type { Task } from "../../types.js";
import { stopIfAborted } from "../git.js";
import type { Workspace } from "../workspace.js";
import { type CopyOptions, copyWorkspace } from "./copy.js";

export interface AgentCopyOptions
  extends Omit<CopyOptions, "cwd" | "env" | "prepare" | "writable">,
    Pick<Task, "checkTimeoutMs" | "onEvent"> {
  /** A shell line that runs in the copy as a check would: in the agent's sandbox, and with the same timeout. */
  setupCommand?: string;
  onSetup?: () => void;
}

/** Copies the folder in which an agent was going to work. */
export async function copyForAgent(place: CheckPlace, options: AgentCopyOptions): Promise<Workspace> {
  const { engine, engineOptions = {} } = place;
  const { setupCommand: line, signal } = options;
  const names = { ...options.names, setup: options.names?.setup ?? "`setupCommand`" };
  if (line?.trim() === "") throw new RollcallError("invalid-option", `${names.setup} is empty.`);

  async function prepare({ cwd, env }: Pick<Workspace, "cwd" | "env">): Promise<void> {
    options.onSetup?.();
    const inCopy = {
      cwd,
      engine,
      engineOptions: { ...engineOptions, env: { ...engineOptions.env, ...env } },
    };
    // A host that the sandbox blocked is the usual cause, and a task that is refused has no events.
    const warnings: string[] = [];
    const onEvent: Task["onEvent"] = (event) => {
      if (event.type === "notice" && event.level === "warning") warnings.push(event.text);
      return options.onEvent?.(event);
    };
    const runner = await openChecker(line as string, { ...options, onEvent }, inCopy);
    const { passed, output, exitCode } = await runner.run().finally(runner.close);
    stopIfAborted(signal);
    if (passed) return;
    const ending = exitCode === undefined ? "did not finish" : `failed with exit code ${exitCode}`;
    const shown = output.replace("[The check was ended", "[It was ended").trim();
    throw new RollcallError(
      "invalid-option",
      `${names.setup} ${ending}, so no agent was started.\n${shown}`.trim(),
      { hint: warnings.join("\n") || undefined },
    );
  }

  return copyWorkspace({
    ...omit(options, ["setupCommand", "onSetup", "checkTimeoutMs", "onEvent"]),
    names,
    cwd: place.cwd,
    env: { ...engine?.env, ...engineOptions.env },
    writable: typeof engineOptions.sandbox === "object" ? engineOptions.sandbox.allowWrite : undefined,
    prepare: line === undefined ? undefined : prepare,
  });
}
