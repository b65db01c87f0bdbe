import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { reserveStdout } from "@rollcall/acp-bridge";
import { childEnvironment, createPeer, RollcallError } from "@rollcall/acp-transport";
import { Masker, readAtMost, secretsOfSettings } from "@rollcall/helpers";
import { frameLimits, linkTo, type Service, serve, toWire } from "../../link/link.js";
import { loadSetup, type SetupOptions } from "../../setup/load-setup.js";
import { createLocalHost, type LocalHost } from "../../setup/open-host.js";
import {
  callerContract,
  contractVersion,
  endToEndHeaders,
  type WorkerCalls,
  workerContract,
} from "../contract.js";
import { Heartbeat, withLineLengths } from "../pipe.js";
import { agentService, readLaunch, type ServiceOf, type Worker } from "./agents.js";
import { sessionService } from "./sessions.js";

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

const maxBodyMiB = 32;

/** Lets an agent on this machine reach a server of the caller's. Its listeners end when `callerGone` resolves. */
function forwardService(worker: Worker, callerGone: () => Promise<unknown>): ServiceOf<"forward"> {
  const servers = new Map<number, Server>();

  function close(forward: number): void {
    servers.get(forward)?.close().closeAllConnections();
    servers.delete(forward);
  }

  async function pass(forward: number, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const agentLeft = new AbortController();
    response.on("close", () => agentLeft.abort());
    const body = await readAtMost(request, maxBodyMiB);
    const { method = "GET", headers } = request;
    const sent = { forward, method, headers: endToEndHeaders(headers), body: body.toString("base64") };
    const answer = await worker.caller().call("forward/request", sent, agentLeft.signal);
    response.writeHead(answer.status, answer.headers).end(Buffer.from(answer.body, "base64"));
  }

  return {
    async "forward/open"({ forward }) {
      const server = createServer((request, response) => {
        pass(forward, request, response).catch(() => response.destroy());
      });
      servers.set(forward, server);
      void callerGone().then(() => close(forward));
      await once(server.listen(0, "127.0.0.1"), "listening");
      return { port: (server.address() as AddressInfo).port };
    },
    "forward/close": ({ forward }) => close(forward),
  };
}
