import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { agent } from "@agentclientprotocol/sdk";
import {
  createNodeHttpHandler,
  createNodeWebSocketUpgradeHandler,
} from "@agentclientprotocol/sdk/experimental/node";
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

export const token = "tok-0451";

/**
 * The official SDK's server on loopback, at `/acp`, behind a token. Its agent asks before a tool call, and the prompt
 * "Drop" cuts every connection. `/moved` redirects there.
 */
export async function startSdkServer() {
  const seen = { paths: [] as unknown[], offered: undefined as unknown };
  const sockets = new Set<Socket>();
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  const createAgent = () =>
    agent({ name: "sdk" })
      .onRequest("initialize", ({ params }) => {
        seen.offered = params.clientCapabilities;
        return { protocolVersion: 1, agentInfo: { name: "sdk", version: "1.0.0" } };
      })
      .onRequest("session/new", () => ({ sessionId: crypto.randomUUID() }))
      .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
        if (Object(prompt[0]).text === "Drop") await new Promise(cutAll);
        const toolCall = {
          toolCallId: "t",
          title: "ls",
          kind: "execute",
          rawInput: { command: "ls" },
        } as const;
        const options = [
          { optionId: "yes", name: "Yes", kind: "allow_once" } as const,
          { optionId: "no", name: "No", kind: "reject_once" } as const,
        ];
        const answer = await client.request("session/request_permission", { sessionId, toolCall, options });
        const content = { type: "text", text: `${Object(answer).outcome.optionId} with ${token}` } as const;
        await client.notify("session/update", {
          sessionId,
          update: { sessionUpdate: "agent_message_chunk", content },
        });
        return { stopReason: "end_turn" };
      });

  function refusalOf({ url = "", headers }: IncomingMessage): number | undefined {
    seen.paths.push(url);
    if (url === "/moved") return 307;
    if (!url.startsWith("/acp")) return 404;
    return headers.authorization === `Bearer ${token}` ? undefined : 401;
  }
  const acp = new AcpServer({ createAgent });
  const serve = createNodeHttpHandler(acp);
  const upgrade = createNodeWebSocketUpgradeHandler(acp, new WebSocketServer({ noServer: true }));
  const server = createServer((request, response) => {
    const status = refusalOf(request);
    if (status) response.writeHead(status, { location: "/acp" }).end();
    else serve(request, response);
  });
  server.on("connection", (socket) => sockets.add(socket));
  server.on("upgrade", (request, socket, head) => {
    const status = refusalOf(request);
    if (status) socket.end(`HTTP/1.1 ${status} No\r\nLocation: /acp\r\n\r\n`);
    else upgrade(request, socket, head);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  async function stop() {
    await acp.close();
    cutAll();
    await new Promise((resolve) => server.close(resolve));
  }
  onTestFinished(stop);
  return { seen, stop, url: (scheme: string, path = "/acp") => `${scheme}://127.0.0.1:${port}${path}` };
}
