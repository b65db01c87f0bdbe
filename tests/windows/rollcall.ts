import { fileURLToPath } from "node:url";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { scratch } from "./machine.js";

export const cliPath = fileURLToPath(new URL("../../apps/cli/dist/rollcall.js", import.meta.url));

interface Place {
  cwd?: string;
  home?: string;
}

/** Runs the built command. A failure resolves too, with its `exitCode`. */
export function rollcall(args: readonly string[], { cwd = scratch(), home = scratch() }: Place = {}) {
  return execa(process.execPath, [cliPath, ...args], {
    cwd,
    env: { ROLLCALL_HOME: home },
    input: "",
    reject: false,
    timeout: 120_000,
  });
}

/** A scripted agent, and the end of a command line that starts it by way of `command`. */
export function agentBehind(command: string, script: AgentScript = {}) {
  const agent = scriptedAgent(script);
  return { ...agent, argv: ["--", command, ...agent.args.slice(1)] };
}
