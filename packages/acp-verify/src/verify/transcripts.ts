import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { reasonOf } from "../checks/check.js";
import type { Trial } from "../trial/trial.js";

/** Gives a function that writes, under a check's name, what has passed since its last call. */
export async function keepTranscripts(
  trial: Trial,
  folder: string,
): Promise<(check: string) => Promise<void>> {
  const fail = (cause: unknown) => {
    throw new RollcallError("invalid-option", `Cannot keep transcripts in ${folder}: ${reasonOf(cause)}`, {
      cause,
    });
  };
  const write = (name: string, entries: readonly unknown[]) =>
    writeFile(join(folder, name), entries.map((entry) => `${JSON.stringify(entry)}\n`).join("")).catch(fail);
  await mkdir(folder, { recursive: true }).catch(fail);

  const kept = { frames: 0, requests: 0 };
  return async (check) => {
    const frames = trial.frames.slice(kept.frames);
    // Headers stay out, since they hold whatever key the agent was given.
    const requests = trial.lab.model.requests
      .slice(kept.requests)
      .map(({ path, body }) => ({ path, body: JSON.parse(body) as unknown }));
    kept.frames += frames.length;
    kept.requests += requests.length;
    await write(`${check}.jsonl`, frames);
    await write(`${check}.model.jsonl`, requests);
  };
}
