import { reserveStdout } from "@rollcall/acp-bridge";
import { childEnvironment, createPeer, RollcallError } from "@rollcall/acp-transport";
import { Masker, secretsOfSettings } from "@rollcall/helpers";
import { toWire } from "../../link/errors.js";
import { frameLimits, linkTo, type Service, serve } from "../../link/link.js";
import { loadSetup, type SetupOptions } from "../../setup/load-setup.js";
import { createLocalHost, type LocalHost } from "../../setup/open-host.js";
import { callerContract } from "../contract/caller-calls.js";
import { Heartbeat } from "../contract/heartbeat.js";
import { withLineLengths } from "../contract/line-lengths.js";
import { contractVersion, type WorkerCalls, workerContract } from "../contract/worker-calls.js";
import { agentService, readLaunch } from "./agents.js";
import { forwardService } from "./forwards.js";
import { sessionService } from "./sessions.js";
import type { Worker } from "./worker.js";

const endingSignals = ["SIGHUP", "SIGINT", "SIGTERM"] as const;

/**
 * Makes this process a worker on its stdin and stdout. Resolves once the caller is gone,
 * or a signal has come, and no agent is left.
 */
export async function serveHost(options: SetupOptions = {}): Promise<void> {
  const heartbeat = new Heartbeat();
  let host: LocalHost | undefined;

  const worker: Worker = {
    agents: new Map(),
    masker: new Masker(childEnvironment().secrets),
    caller: () => caller,
    host() {
      if (host) return host;
      throw new RollcallError("protocol", "The worker has not been started: call host/start first");
    },
  };
  const service: Service<WorkerCalls> = {
    "host/version": () => ({ contract: contractVersion }),
    "host/beat": () => {},
    async "host/start"({ config = options.config, plugins = [], silenceMs }) {
      heartbeat.start(silenceMs, { beat: () => caller.tell("host/beat", {}), silence: end });
      const setup = await loadSetup({
        ...options,
        config,
        plugins: [...(options.plugins ?? []), ...plugins],
      });
      worker.masker.add(setup.engines.flatMap(secretsOfSettings));
      host = createLocalHost(setup);
      return { ...host.info, problems: setup.problems.map(toWire) };
    },
    "plugin/call": async ({ plugin, method, input }, signal) => ({
      output: await worker.host().call(plugin, method, input, { signal }),
    }),
    "engine/probe"(launch, signal) {
      const cwd = launch.options.cwd ?? worker.host().tempDir();
      return worker.host().probe(...readLaunch(worker, launch, { cwd, signal }));
    },
    "engine/diagnose": (launch, signal) => worker.host().diagnose(...readLaunch(worker, launch, { signal })),
    ...forwardService(worker, () => peer.closed),
    ...agentService(worker),
    ...sessionService(worker),
  };

  const streams = { input: process.stdin, output: withLineLengths(reserveStdout()) };
  const peer = createPeer({
    ...streams,
    ...serve(workerContract, service),
    label: "the caller",
    ...frameLimits,
  });
  heartbeat.listen(streams.input);
  const caller = linkTo(callerContract, peer);
  const end = () => peer.close();
  for (const signal of endingSignals) process.on(signal, end);

  await peer.closed;
  heartbeat.stop();
  await host?.close();
  for (const signal of endingSignals) process.off(signal, end);
}
