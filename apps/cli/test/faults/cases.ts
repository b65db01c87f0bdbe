import { join } from "node:path";
import { type AgentScript, type ScriptedAgent, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { argvOf, type JsonLine, jsonLines, rollcall, scratch } from "../rollcall.js";

export interface Fault extends AgentScript {
  /** What the user says. Default: `Hello`. */
  text?: string;
  /** What the user said before, in another process. Both runs are then one conversation. */
  earlier?: string;
  flags?: string[];
  /** Files in the workspace. */
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** Runs the agent as this engine of the config, so that a built-in profile of that id applies. */
  engine?: string;
  /** Further fields of that engine's entry. */
  entry?: object;
  /** Default: 0. */
  exitCode?: number;
  /** Fields of the last line, which is the result or the error. */
  last: JsonLine;
  check?: (run: { events: JsonLine[]; agent: ScriptedAgent; stderr: string; cwd: string }) => void;
}

export const containing = (text: string): unknown => expect.stringContaining(text);

/** Runs each fault through the built command. All must end as stated, with no stack trace and no process left. */
export function testFaults(faults: Record<string, Fault>): void {
  it.concurrent.for(Object.entries(faults))("%s", async ([, fault]) => {
    const { text = "Hello", earlier, flags = [], files, env, engine, entry, ...rest } = fault;
    const { exitCode = 0, last, check, ...script } = rest;
    const agent = scriptedAgent(script);
    const cwd = scratch(files);
    const place = { cwd, env: { ROLLCALL_HOME: scratch(), ...env } };
    const session = earlier === undefined ? [] : ["--session", "s"];
    const run = (prompt: string) => {
      const target = engine ? [...asEngine(engine, agent, entry), prompt] : [prompt, ...argvOf(agent)];
      return rollcall(["run", "--format", "json", ...session, ...flags, ...target], place);
    };

    const before = earlier === undefined ? undefined : await run(earlier);
    expect(before?.exitCode ?? 0, before?.stderr).toBe(0);
    const { stdout, stderr, ...ended } = await run(text);
    const events = jsonLines(stdout);

    expect(events.at(-1), stderr).toMatchObject(last);
    expect(ended.exitCode).toBe(exitCode);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(agent.running()).toEqual([]);
    check?.({ agent, stderr, events, cwd });
  });
}

/** The arguments that name a scripted agent as an engine. */
export function asEngine(id: string, { command, args }: ScriptedAgent, entry?: object): string[] {
  const config = JSON.stringify({ engines: { [id]: { command, args, ...entry } } });
  return [id, "--config", join(scratch({ "config.json": config }), "config.json")];
}
