import type { Notice } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import { locateEngine, openHost, planSession, type Setup } from "@rollcall/acp-host/setup";
import { secretsOfPlan } from "@rollcall/acp-host/spec/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import {
  createTemporaryFolder,
  isAgentUrl,
  isSecretValue,
  omit,
  RollcallError,
  secretsOfSettings,
} from "@rollcall/helpers";
import pMap from "p-map";
import { isEngineId } from "../work.js";
import type { WorkerSpec } from "./bounds.js";

/**
 * Starts each engine as a task would, in the sandbox if there is one. Gives the ids of those that answer, and every
 * credential that they are given. Without `named`, it asks all that are installed.
 */
export async function probeEngines(
  setup: Setup,
  named: readonly string[] | undefined,
  spec: WorkerSpec,
  { signal, onNotice }: { signal?: AbortSignal; onNotice(this: void, notice: Notice): void },
): Promise<{ engines: string[]; secrets: string[] }> {
  const wanted = named?.length
    ? named.map((id) => setup.engine(id))
    : setup.engines.filter((engine) => !isAgentUrl(engine.command) && locateEngine(engine).installed);
  const agent = { ...omit(spec, ["limits", "timeoutMs", "checkTimeoutMs"]), sandbox: spec.sandbox ?? true };
  const host = await openHost(setup, { signal });
  const folder = createTemporaryFolder("rollcall-probe-");
  const secrets = [...childEnvironment().secrets, ...setup.engines.flatMap(secretsOfSettings)];
  const problems: string[] = [];

  async function probe(id: string): Promise<string[]> {
    try {
      if (!isEngineId(id)) throw new RollcallError("unsupported", "its id cannot name a queue");
      const plan = await planSession(setup, { ...agent, engine: id, cwd: folder.path });
      secrets.push(...secretsOfPlan(plan));
      const answer = await host.probe(plan.engine, plan.engineOptions);
      if (answer.reachable) return [id];
      problems.push(`${id} does not answer: ${[answer.reason, answer.hint].filter(Boolean).join("\n")}`);
    } catch (error) {
      const { code, message } = asFailure(error);
      // It is the worker's own options that are wrong.
      if (code === "invalid-option") throw error;
      problems.push(`${id} cannot be used: ${message}`);
    }
    return [];
  }

  try {
    const engines = (await pMap(new Set(wanted.map(({ id }) => id)), probe, { concurrency: 4 })).flat();
    signal?.throwIfAborted();
    if (engines.length === 0) {
      const message = ["The worker has no engine that answers.", ...problems].join("\n");
      throw new RollcallError("no-engine", message, { kind: "unreachable" });
    }
    for (const text of problems) onNotice({ level: "warning", text });
    return { engines, secrets: secrets.filter(isSecretValue) };
  } finally {
    await host.close();
    await folder.remove();
  }
}
