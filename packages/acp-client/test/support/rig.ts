import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type AgentCommand, type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, onTestFinished } from "vitest";
import { auditFrames, type Entry } from "../../../acp-verify/src/schema/audit.js";
import {
  type AgentEvent,
  type ConnectOptions,
  connect,
  RollcallError,
  type SessionOptions,
  type Turn,
} from "../../src/index.js";

export type Options = Partial<ConnectOptions>;

/** For `expect.poll`, on a machine of any speed. */
export const patiently = { timeout: 45_000, interval: 20 };

export const onWindows = process.platform === "win32";

export function folder(files: Record<string, string | Buffer> = {}): string {
  const path = realpathSync.native(mkdtempSync(join(tmpdir(), "acp-client-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

/** When the test ends, the agent is killed, and every frame that we sent it is held to the SDK's schema. */
export async function connectTo({ command, args }: AgentCommand, options: Options = {}) {
  const cwd = options.cwd ?? folder();
  const frames: Entry[] = [];
  const agent = await connect({
    command,
    args,
    label: "Agent",
    tap: (entry) => frames.push(entry),
    ...options,
    cwd,
  });
  onTestFinished(async () => {
    await agent.kill();
    expect(auditFrames(frames, "out").faults).toEqual([]);
  });
  return { agent, cwd, frames };
}

export async function start(script: AgentScript = {}, options: Options = {}) {
  const scripted = scriptedAgent(script);
  const sent = (method: string) => scripted.received(method).map(({ params }) => params);
  const answers = () => scripted.received().filter(({ method }) => method === undefined);
  return { scripted, sent, answers, ...(await connectTo(scripted, options)) };
}

/** `loose` gathers the events that belong to no turn. */
export async function open(
  script: AgentScript = {},
  sessionOptions: SessionOptions = {},
  options: Options = {},
) {
  const started = await start(script, options);
  const loose: AgentEvent[] = [];
  const session = await started.agent.newSession({
    onEvent: (event) => void loose.push(event),
    ...sessionOptions,
  });
  return { ...started, session, loose };
}

export async function eventsOf(turn: Turn): Promise<AgentEvent[]> {
  const events: AgentEvent[] = [];
  for await (const event of turn) events.push(event);
  return events;
}

/** Runs one turn on a fresh session. */
export async function play(...setUp: Parameters<typeof open>) {
  const opened = await open(...setUp);
  const turn = opened.session.prompt("Go");
  const events = await eventsOf(turn);
  return { ...opened, events, result: await turn.result };
}

export async function failureOf(work: Promise<unknown>): Promise<RollcallError> {
  const error = await work.then(
    () => new Error("It did not fail"),
    (thrown: unknown) => thrown,
  );
  if (error instanceof RollcallError) return error;
  throw error;
}

export function textIn(events: readonly AgentEvent[]): string {
  return events.map((event) => (event.type === "text" ? event.text : "")).join("");
}
