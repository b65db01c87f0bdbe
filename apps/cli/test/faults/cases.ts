import type { AgentScript, ScriptedAgent } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { type JsonLine, jsonLines, runScript, scratch } from "../rollcall.js";

export interface Fault extends AgentScript {
  flags?: string[];
  /** Files in the workspace. */
  files?: Record<string, string>;
  env?: Record<string, string>;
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
    const { flags = [], files, env, exitCode = 0, last, check, ...script } = fault;
    const cwd = scratch(files);
    const run = await runScript(script, ["--format", "json", ...flags], { cwd, env });
    const events = jsonLines(run.stdout);

    expect(events.at(-1), run.stderr).toMatchObject(last);
    expect(run.exitCode).toBe(exitCode);
    expect(run.stderr).not.toMatch(/^\s+at /m);
    expect(run.agent.running()).toEqual([]);
    check?.({ ...run, events, cwd });
  });
}
