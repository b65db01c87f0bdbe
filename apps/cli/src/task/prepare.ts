import { realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { type PromptOptions, RollcallError } from "@rollcall/acp-client";
import type { Schema } from "@rollcall/acp-task";
import { type PreparedTask, prepareTask } from "@rollcall/acp-task/internal";
import { parseJsonc } from "@rollcall/engine-profiles/internal";
import { readUserFile } from "@rollcall/helpers";
import type { LaunchPlan } from "../launch/launch.js";
import { usageError } from "../program/errors.js";
import { flagNames, type TaskFlags, toLimits } from "./flags.js";

/** Turns the task flags of `run` into a task, and refuses what cannot work before anything starts. */
export async function prepareRunTask(
  flags: TaskFlags,
  plan: LaunchPlan & { prompt: string; promptOptions: PromptOptions },
  signal: AbortSignal,
): Promise<PreparedTask<unknown>> {
  const { schema, until, attempts, patch, checkTimeout } = flags;
  const { engine, engineOptions, stored } = plan;
  if (attempts !== undefined && schema === undefined && until === undefined) {
    throw usageError("--attempts needs --until or --schema, without which there is nothing to try again for");
  }
  if (checkTimeout !== undefined && until === undefined) throw usageError("--check-timeout needs --until");
  if (patch === "-")
    throw usageError("--patch needs a file, since stdout has the answer", "For a file named -, write ./-");
  const task = {
    ...toLimits(flags),
    prompt: plan.prompt,
    attachments: plan.promptOptions.attachments,
    output: schema === undefined ? undefined : await readSchema(schema),
    until,
    attempts,
    patchFile: patch,
    signal,
  };
  return prepareTask(task, {
    cwd: resolve(engineOptions.cwd ?? stored?.cwd ?? "."),
    host: plan.hostName,
    engine,
    engineOptions,
    except: await ourOwnFiles(plan.record),
    names: { ...flagNames, output: `--schema ${schema}` },
  });
}

async function readSchema(file: string): Promise<Schema> {
  const code = "invalid-option";
  const text = await readUserFile(file, code);
  if (text === undefined) throw new RollcallError(code, `Cannot read ${file}: there is no such file`);
  const { value, errorAt } = parseJsonc({
    name: file,
    text,
    code,
    hint: "--schema takes a file with a JSON Schema.",
  });
  if (value === undefined) throw errorAt([], "the file is empty");
  return value as Schema;
}

/** The transcript, and any file that our output is redirected to. They grow during the run, but are not its work. */
async function ourOwnFiles(record: string | undefined): Promise<string[]> {
  const found = await Promise.allSettled([
    realpath("/dev/fd/1"),
    realpath("/dev/fd/2"),
    ...(record ? [realpath(dirname(record)).then((folder) => join(folder, basename(record)))] : []),
  ]);
  return found.flatMap((path) => (path.status === "fulfilled" ? path.value : []));
}
