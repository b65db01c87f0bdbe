import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream } from "@agentclientprotocol/sdk";
import { assignment, see, seen } from "../assignment.js";

const { command, args, shape, count } = assignment;
const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const stream = ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout));

await client({ name: "bench" })
  .onNotification(methods.client.session.update, ({ params: { update } }) => {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      see(update.content.text);
  })
  .connectWith(stream, async (peer) => {
    const { initialize, session } = methods.agent;
    await peer.request(initialize, { protocolVersion: 1 });
    const { sessionId } = await peer.request(session.new, { cwd: process.cwd(), mcpServers: [] });
    if (shape === "round-trips") {
      for (let trip = 0; trip < count; trip++) {
        see((await peer.request(session.setMode, { sessionId, modeId: "ask" }))._meta?.text as string);
      }
    } else await peer.request(session.prompt, { sessionId, prompt: [{ type: "text", text: "Go" }] });
  });
agent.stdin.end();
console.log(JSON.stringify(seen));
