import { spawn } from "node:child_process";
import { assignment, see, seen } from "../assignment.js";
import { bareClient } from "../bare-client.js";

const { command, args, shape, count } = assignment;
const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const request = bareClient<{ update: { content: { text: string } } }>(agent, ({ update }) =>
  see(update.content.text),
);

await request("initialize", { protocolVersion: 1 });
const { sessionId } = await request<{ sessionId: string }>("session/new", {
  cwd: process.cwd(),
  mcpServers: [],
});
if (shape === "round-trips") {
  for (let trip = 0; trip < count; trip++) {
    see(
      (await request<{ _meta: { text: string } }>("session/set_mode", { sessionId, modeId: "ask" }))._meta
        .text,
    );
  }
} else await request("session/prompt", { sessionId, prompt: [{ type: "text", text: "Go" }] });
agent.stdin.end();
console.log(JSON.stringify(seen));
