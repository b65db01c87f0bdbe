import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import type { AgentCommand, Frame } from "../src/index.js";

type Fields = Record<string, unknown>;

/** A bare client, so that these tests depend on none of the code that the kit is there to test. */
export function start({ command, args }: AgentCommand, answer: (request: Frame) => unknown = () => ({})) {
  const child = spawn(command, args);
  onTestFinished(() => void child.kill("SIGKILL"));
  const frames: Frame[] = [];
  const pending = new Map<Frame["id"], (response: Frame) => void>();
  const send = (frame: Frame) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
  const lines = createInterface({ input: child.stdout }).on("line", (line) => {
    const frame: Frame = JSON.parse(line);
    frames.push(frame);
    if (frame.method === undefined) pending.get(frame.id)?.(frame);
    else if (frame.id !== undefined) send({ id: frame.id, result: answer(frame) });
  });

  function request(method: string, params: Fields = {}): Promise<Frame> {
    const id = `request-${pending.size}`;
    send({ id, method, params });
    return new Promise((resolve) => pending.set(id, resolve));
  }

  const updates = () => frames.flatMap(({ params }) => (params?.update ? [params.update as Fields] : []));
  return {
    child,
    frames,
    request,
    updates,
    nextLine: () => once(lines, "line"),
    cancel: () => send({ method: "session/cancel", params: { sessionId: "session-1" } }),
    async open(cwd = "/workspace", protocolVersion = 1) {
      await request("initialize", { protocolVersion });
      return request("session/new", { cwd, mcpServers: [] });
    },
    prompt: (text: string, sessionId = "session-1") =>
      request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }),
    said: () =>
      updates()
        .flatMap(({ sessionUpdate, content }) =>
          sessionUpdate === "agent_message_chunk" ? (content as Fields).text : [],
        )
        .join(""),
    ended: Promise.all([once(child, "close"), child.stderr.toArray()]).then(([[code], stderr]) => ({
      code: code as number | null,
      stderr: stderr.join(""),
    })),
  };
}

export const choosing = (optionId: string) => () => ({ outcome: { outcome: "selected", optionId } });
