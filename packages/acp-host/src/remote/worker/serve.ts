import { mkdtemp, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { reserveStdout } from "@rollcall/acp-bridge";
import { createPeer, RollcallError } from "@rollcall/acp-transport";
import { loadWorkerSetup, type SetupOptions, type WorkerSetup } from "../../setup/load-setup.js";
import { callerContract } from "../contract/caller-calls.js";
import { toWire } from "../contract/errors.js";
import { Heartbeat } from "../contract/heartbeat.js";
import { linkTo, type Service, serve } from "../contract/link.js";
import { contractVersion, type WorkerCalls, workerContract } from "../contract/worker-calls.js";
import { agentService } from "./agents.js";
import { engineService } from "./engines.js";
import { pluginService } from "./plugins.js";
import { sessionService } from "./sessions.js";
import type { Worker } from "./worker.js";

const endingSignals = ["SIGHUP", "SIGINT", "SIGTERM"] as const;

/**
 * Makes this process a worker on its stdin and stdout. Resolves once the caller is gone,
 * or a signal has come, and no agent is left.
 */
export async function serveHost(options: SetupOptions = {}): Promise<void> {
  const heartbeat = new Heartbeat();
  let setup: WorkerSetup | undefined;

  const worker: Worker = {
    tempDir: await mkdtemp(join(tmpdir(), "rollcall-host-")),
    agents: new Map(),
    pending: new Set(),
    caller: () => caller,
    setup() {
      if (setup) return setup;
      throw new RollcallError("protocol", "The worker has not been started: call host/start first");
    },
  };
  const service: Service<WorkerCalls> = {
    "host/version": () => ({ contract: contractVersion }),
    "host/beat": () => {},
    async "host/start"({ config = options.config, plugins = [], silenceMs }) {
      heartbeat.start(silenceMs, { beat: () => caller.tell("host/beat", {}), silence: end });
      setup = await loadWorkerSetup({
        ...options,
        config,
        plugins: [...(options.plugins ?? []), ...plugins],
      });
      const engines = setup.engines.map(({ id, label, takes }) => ({
        id,
        label,
        takesApiKey: !!takes?.apiKey,
      }));
      const { platform, versions } = process;
      return {
        hostname: hostname(),
        platform,
        node: versions.node,
        engines,
        problems: setup.problems.map(toWire),
      };
    },
    ...pluginService(worker),
    ...engineService(worker),
    ...agentService(worker),
    ...sessionService(worker),
  };

  const streams = { input: process.stdin, output: reserveStdout() };
  const peer = createPeer({ ...streams, ...serve(workerContract, service), label: "the caller" });
  heartbeat.listen(streams.input);
  const caller = linkTo(callerContract, peer);
  const end = () => peer.close();
  for (const signal of endingSignals) process.on(signal, end);

  await peer.closed;
  heartbeat.stop();
  // The close has aborted what was still starting, and each of those ends its own process.
  await Promise.allSettled(worker.pending);
  await Promise.allSettled([...worker.agents.values()].map((agent) => agent.close()));
  await rm(worker.tempDir, { recursive: true, force: true });
  for (const signal of endingSignals) process.off(signal, end);
}
