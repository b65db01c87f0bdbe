import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { loadSetup, locateEngine, planSession, type Setup } from "@rollcall/acp-host/setup";
import { createTaskTools } from "./mcp/task-tools.js";
import { startTask } from "./run/start.js";
import { agentOptionsOf, checkTaskOptions, invalidOption, type TaskOptions } from "./spec.js";
import { describeTools } from "./tools/mcp-server.js";

/** The task's options hold for every task, and no caller can change them. */
export interface McpOptions
  extends Omit<TaskOptions, "engine" | "prompt" | "output" | "session" | "worktree" | "detach"> {
  /** The ids of the engines on offer. Default: those that are installed. */
  engines?: readonly string[];
  /** How many tasks may run at once. Default: 4. */
  jobs?: number;
  /** Default: stdin and stdout. */
  streams?: { input: Readable; output: Writable };
}

/**
 * Serves `list_engines`, `start_task`, `get_task`, `apply_task` and `cancel_task` over MCP.
 * It resolves when the client has gone or the signal has fired, and its running tasks are cancelled and stored.
 */
export async function serveMcp(options: McpOptions = {}): Promise<void> {
  const { engines: named, jobs = 4, streams, signal, ...given } = options;
  const { input = process.stdin, output = process.stdout } = streams ?? {};
  const { setup = await loadSetup(), cwd = "." } = given;
  const sample = { ...given, prompt: "A task", worktree: true };
  checkTaskOptions(sample);
  if (!(jobs >= 1)) throw invalidOption("There must be room for at least one task.");
  // A wrong rule is the user's mistake, and must not wait for a caller to find it.
  await planSession(setup, { ...agentOptionsOf(sample), engine: { command: "agent" }, mcpConfig: undefined });
  const engines = named?.map((id) => setup.engine(id).id) ?? availableEngines(setup);

  const start = (task: object) => startTask({ ...sample, ...task, setup });
  const { tools, close } = createTaskTools({ setup, engines, jobs, sharedFolder: cwd, start });
  const closing = new AbortController();
  const server = serveStdio(await describeTools("rollcall", tools, closing.signal), {
    transport: new StdioServerTransport(input, output),
  });
  const ending = { signal: AbortSignal.any([closing.signal, ...(signal ? [signal] : [])]) };
  await Promise.race([
    once(input, "end", ending),
    once(input, "close", ending),
    once(output, "close", ending),
  ]).catch(() => {});
  closing.abort();
  await close();
  await server.close();
}

/** The engines that can be started on this machine. The scripted demo is offered only when it is named. */
function availableEngines({ engines }: Setup): string[] {
  return engines
    .filter((engine) => engine.id !== "demo" && locateEngine(engine).installed)
    .map(({ id }) => id);
}
