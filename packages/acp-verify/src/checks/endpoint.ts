import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { RivalSettings } from "@rollcall/engine-profiles/recipes";
import { fillIn, writeFiles } from "../lab/lab.js";
import { serve } from "../lab/serve.js";
import type { Trial } from "../trial/trial.js";
import { converse } from "../trial/turns.js";
import { type Check, ensure, Finding, quote } from "./check.js";

export const endpoint: Check = {
  about: "The endpoint gets the prompt and the key, although the agent's own settings name another server.",
  needs: "tools",
  async run(trial) {
    const rival = trial.recipe?.rivalSettings;
    if (!rival) throw new Finding("untested", "The recipe has no settings that point at another server.");
    const strays: string[] = [];
    const second = await serve(({ method, url }, _body, response) => {
      strays.push(`${method} ${url}`);
      response.writeHead(400).end();
    });
    await trial.stop();
    const values = { url: second.origin, model: trial.recipe?.models[0] ?? "" };
    const planted = await plant(trial, rival, values);
    const env = Object.fromEntries(
      Object.entries(rival.env ?? {}).map(([name, value]) => [name, fillIn(value, values)]),
    );

    const [outcome] = await Promise.allSettled([promptEndpoint(trial, env)]);
    await trial.stop();
    await Promise.all([second.close(), ...planted.map((restore) => restore())]);
    ensure(strays.length === 0, `The server in the agent's own settings got ${quote(strays.join(", "))}.`);
    if (outcome.status === "rejected") throw outcome.reason;
    const files = [
      ...Object.keys(rival.workspace ?? {}),
      ...Object.keys(rival.home ?? {}).map((name) => `~/${name}`),
    ].join(", ");
    return `A second server, planted in ${files}, got nothing. ${outcome.value}`;
  },
};

async function promptEndpoint(trial: Trial, env: Record<string, string>): Promise<string> {
  const { apiKey = "", model } = trial.lab.options.endpoint ?? {};
  try {
    await trial.running({ env: { ...trial.lab.options.env, ...env } });
    const { request } = await converse(trial, await trial.newSession({ model }));
    ensure(
      JSON.stringify([request.headers, request.path]).includes(apiKey),
      "The endpoint got the prompt without its key.",
    );
    return "The endpoint got the prompt and the key.";
  } catch (error) {
    if (!(error instanceof RollcallError && error.code === "invalid-option")) throw error;
    return `The run was refused: ${quote(error.message.replaceAll(trial.lab.root, ""))}`;
  }
}

/** Writes the files, and resolves with a function for each that puts back what was there. */
function plant(
  { lab }: Trial,
  rival: RivalSettings,
  values: Record<string, string>,
): Promise<(() => Promise<void>)[]> {
  const files = (["workspace", "home"] as const).flatMap((folder) =>
    Object.entries(rival[folder] ?? {}).map(([name, content]) => ({ folder: lab[folder], name, content })),
  );
  return Promise.all(
    files.map(async ({ folder, name, content }) => {
      const path = join(folder, name);
      const before = await readFile(path).catch(() => undefined);
      await writeFiles(
        folder,
        { [name]: typeof content === "string" ? content : JSON.stringify(content) },
        values,
      );
      return () => (before ? writeFile(path, before) : rm(path, { force: true }));
    }),
  );
}
