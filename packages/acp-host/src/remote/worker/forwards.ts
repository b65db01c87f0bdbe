import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { readAtMost } from "@rollcall/helpers";
import { endToEndHeaders } from "../contract/caller-calls.js";
import type { ServiceOf, Worker } from "./worker.js";

const maxBodyMiB = 32;

/** Lets an agent on this machine reach a server of the caller's. Its listeners end when `callerGone` resolves. */
export function forwardService(worker: Worker, callerGone: () => Promise<unknown>): ServiceOf<"forward"> {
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
