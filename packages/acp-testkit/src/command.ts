import { fileURLToPath } from "node:url";

/** How to start an agent. */
export interface AgentCommand {
  command: string;
  args: string[];
}

/** By way of `../dist`, the path holds from the source, from the build and from a bundle. */
export function agentCommand(program: string, ...args: string[]): AgentCommand {
  const file = fileURLToPath(new URL(`../dist/${program}.js`, import.meta.url));
  return { command: process.execPath, args: [file, ...args] };
}

/** A harmless scripted agent that shows what a turn looks like. */
export function demoAgent(): AgentCommand {
  return agentCommand("demo-agent");
}
