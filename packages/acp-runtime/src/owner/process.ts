import { once } from "node:events";
import { parse } from "node:path";
import { toWire, type WireError } from "@rollcall/acp-host/link/internal";
import { loadSetup, type Setup } from "@rollcall/acp-host/setup";
import { createRuntime } from "../runtime.js";
import type { TaskRunner } from "./serve.js";
import type { OwnerRequest } from "./start.js";

/** The whole life of an owner process. It has no output, so it tells its starter how the start went. */
export async function runOwner(runnerFor?: (setup: Setup | undefined) => TaskRunner): Promise<never> {
  // The starter may have been killed meanwhile, which is no reason to stop.
  const reply = (error?: WireError) =>
    new Promise((resolve) => process.send?.({ error }, undefined, {}, resolve));
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  // Past a limit on file size, the write's own error says more than death by this signal.
  process.on("SIGXFSZ", () => {});
  try {
    const [{ name, idleMs, options, ...request }] = (await once(process, "message")) as [OwnerRequest];
    // Each client applies its own config's defaults.
    const setup = request.setup && {
      ...(await loadSetup(request.setup)),
      defaults: {},
      approveOnHosts: undefined,
    };
    const runtime = createRuntime({ ...request.runtime, setup, idleMs: 0 });
    await runtime.open(name, options);
    // The folder that it was started in may be removed, and Node cannot work without one.
    process.chdir(parse(process.cwd()).root);
    const serving = { idleMs, dedicated: true, signal: stop.signal, runTask: runnerFor?.(setup) };
    await runtime.serve(name, { ...serving, onListening: () => void reply() });
    return process.exit(0);
  } catch (error) {
    await reply(toWire(error));
    return process.exit(1);
  }
}
