// The floor of a roll call: start every agent at once, send `initialize`, and kill each as it answers.
import { spawn } from "node:child_process";
import { bareClient } from "../bare-client.js";

const agents: { command: string; args: string[]; env: Record<string, string> }[] = JSON.parse(
  process.argv[2] ?? "",
);

const answers = agents.map(async ({ command, args, env }) => {
  const agent = spawn(command, args, {
    env: { ...process.env, ...env },
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const answer = await bareClient(agent)("initialize", { protocolVersion: 1, clientCapabilities: {} });
  process.kill(-Number(agent.pid), "SIGKILL");
  return answer;
});
console.log(JSON.stringify(await Promise.all(answers)));
