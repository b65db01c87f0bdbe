import { reserveStdout } from "@rollcall/acp-host";
import { serveMcp } from "@rollcall/acp-task/mcp";
import { toSpec } from "../launch/flags.js";
import { readSetup } from "../launch/setup.js";
import { usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";
import type { RunFlags } from "../run/show.js";
import { toWork } from "../task/run.js";

export async function mcp({
  flags,
}: Invocation<RunFlags & { engine?: string[]; jobs?: number }>): Promise<void> {
  if (process.stdin.isTTY) {
    const hint = "Name this command as a server in the settings of an MCP client.";
    throw usageError("rollcall mcp serves a program on its stdin and stdout, and this is a terminal", hint);
  }
  // Ahead of the plugins, which may print as they load.
  const streams = { input: process.stdin, output: reserveStdout() };
  const options = { ...toSpec(flags), ...(await toWork(flags)), setup: await readSetup(flags) };
  await interruptible(({ cancel: signal }) =>
    serveMcp({ ...options, engines: flags.engine, jobs: flags.jobs, streams, signal }),
  );
}
