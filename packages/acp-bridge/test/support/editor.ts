import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { type AgentScript, type Frame, scriptedAgent } from "@rollcall/acp-testkit";
import { defineEngine, type EngineProfile } from "@rollcall/engine-profiles";
import { expect, onTestFinished } from "vitest";
import { type BridgeOptions, serveBridge } from "../../src/index.js";
import { patiently } from "./scratch.js";

type Fields = Record<string, unknown>;

/** Returns the rest of the response, or nothing to leave the request open. */
export type Answer = (request: Frame) => Pick<Frame, "result" | "error"> | undefined;

export const sessionId = "session-1";

/** A client that writes and reads bare lines, so that it sees the very frames and their order. */
export function bareEditor(answer: Answer = () => undefined) {
  const streams = { input: new PassThrough(), output: new PassThrough() };
  const frames: Frame[] = [];
  const pending = new Map<unknown, (response: Frame) => void>();
  const send = (...all: Frame[]) =>
    void streams.input.write(
      all.map((frame) => `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`).join(""),
    );

  createInterface({ input: streams.output }).on("line", (line) => {
    const frame: Frame = JSON.parse(line);
    frames.push(frame);
    if (frame.method === undefined) return pending.get(frame.id)?.(frame);
    const response = frame.id === undefined ? undefined : answer(frame);
    if (response) send({ id: frame.id, ...response });
  });

  function request(method: string, params: Fields = {}, id = `request-${pending.size}`): Promise<Frame> {
    const response = new Promise<Frame>((resolve) => pending.set(id, resolve));
    send({ id, method, params });
    return response;
  }
  const received = (method: string) => frames.filter((frame) => frame.method === method);

  return {
    streams,
    frames,
    send,
    request,
    received,
    updates: () => received("session/update").map(({ params }) => params?.update as Fields),
    async next(method: string): Promise<Frame> {
      await expect.poll(() => received(method).length, patiently).toBeGreaterThan(0);
      return received(method)[0] ?? {};
    },
    async open(clientCapabilities: Fields = {}): Promise<Frame> {
      await request("initialize", { protocolVersion: 1, clientCapabilities });
      return request("session/new", { cwd: process.cwd(), mcpServers: [] });
    },
    prompt: (text = "Go", id?: string) =>
      request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }, id),
  };
}

interface Rig {
  /** The scripted agent stands in for this engine's program. */
  profile?: Partial<EngineProfile>;
  answer?: Answer;
  options?: BridgeOptions;
}

/** A scripted agent behind a bridge, which lasts as long as the test. */
export function bridged(script: AgentScript, { profile, answer, options }: Rig = {}) {
  const scripted = scriptedAgent(script);
  const { command, args } = scripted;
  const editor = bareEditor(answer);
  const engine = defineEngine({ id: "scripted", label: "Scripted", ...profile, command, args });
  const ended = serveBridge(engine, { ...options, ...editor.streams });
  const settled = Promise.allSettled([ended]);
  onTestFinished(async () => {
    editor.streams.input.end();
    await settled;
  });
  return { editor, scripted, ended };
}

/** Presses the buttons with these names, in turn. */
export function pressing(...names: string[]): Answer {
  return ({ params }) => {
    const name = names.shift();
    const options = (params?.options ?? []) as { optionId: string; name: string }[];
    const optionId = options.find((option) => option.name === name)?.optionId;
    return { result: { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } } };
  };
}

/** The results that the agent got for its requests. */
export function answersTo(scripted: { received(): Frame[] }): unknown[] {
  return scripted.received().flatMap(({ method, result, error }) => (method ? [] : [error ?? result]));
}
