// The bare client, for a shell script. Usage: one-turn COMMAND [ARGUMENT...]
import { spawn } from "node:child_process";
import { bareClient } from "../bare-client.js";

const [command = "", ...args] = process.argv.slice(2);
const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const request = bareClient(agent);

await request("initialize", { protocolVersion: 1 });
const session = await request<{ sessionId: string }>("session/new", { cwd: process.cwd(), mcpServers: [] });
await request("session/prompt", { ...session, prompt: [{ type: "text", text: "Go" }] });
agent.stdin.end();
