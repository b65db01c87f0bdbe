import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AgentEvent, Turn } from "@rollcall/acp-client";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";
import { onTestFinished } from "vitest";
import {
  type ConversationEvent,
  type ConversationOptions,
  createRuntime,
  type RuntimeOptions,
} from "../src/index.js";

export const header = {
  type: "conversation",
  format: 1,
  engine: "scripted",
  cwd: tmpdir(),
  at: "2026-01-01T00:00:00.000Z",
};

export const lines = (...records: object[]) =>
  records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** The records of a completed turn. */
export const turnRecords = (prompt: string, answer: string) => [
  { type: "prompt", at: header.at, text: prompt },
  { type: "text", text: answer },
  { type: "end", at: header.at, outcome: "completed" },
];

/** A state folder and a scripted engine that last as long as the running test. */
export function rig(script: AgentScript = {}, options: Partial<RuntimeOptions> = {}) {
  const stateDir = realpathSync(mkdtempSync(join(tmpdir(), "rollcall-runtime-")));
  onTestFinished(() => rmSync(stateDir, { recursive: true, force: true }));
  const folder = join(stateDir, "conversations");
  const agent = scriptedAgent(script);
  const engine = defineEngine({
    id: "scripted",
    command: agent.command,
    args: agent.args,
    capabilities: { fork: true },
  });

  function newRuntime(overrides: Partial<RuntimeOptions> = {}) {
    const runtime = createRuntime({ stateDir, engines: [engine], ...options, ...overrides });
    onTestFinished(() => runtime.close());
    return runtime;
  }
  const runtime = newRuntime();
  const pathOf = (name: string) => join(folder, `${name}.jsonl`);
  return {
    stateDir,
    agent,
    engine,
    runtime,
    newRuntime,
    pathOf,
    open: (name = "s", given: ConversationOptions = {}) =>
      runtime.open(name, { engine: "scripted", ...given }),
    files: () => readdirSync(folder).sort(),
    log: (name = "s") => readFileSync(pathOf(name), "utf8"),
    writeLog: (content: string, name = "s") => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(pathOf(name), content);
    },
    /** The text of each prompt that the agent received. */
    prompts: () =>
      agent
        .received("session/prompt")
        .map(({ params }) =>
          (params as { prompt: { text?: string }[] }).prompt.map(({ text }) => text).join(""),
        ),
  };
}

export async function collect<Event>(source: AsyncIterable<Event>): Promise<Event[]> {
  const events: Event[] = [];
  for await (const event of source) events.push(event);
  return events;
}

export async function firstEvent<Type extends ConversationEvent["type"]>(
  events: AsyncIterable<ConversationEvent>,
  type: Type,
) {
  for await (const event of events)
    if (event.type === type) return event as ConversationEvent & { type: Type };
  throw new Error(`The events ended with no ${type}`);
}

/** Resolves once the turn has said something. */
export function whenSpeaking(
  prompt: (onEvent: (event: AgentEvent) => void) => Turn,
): Promise<{ turn: Turn }> {
  return new Promise((resolve) => {
    const turn: Turn = prompt((event) => event.type === "text" && resolve({ turn }));
  });
}
