// An agent whose turn is tool calls. Usage: tool-agent output|edits COUNT
import { join } from "node:path";
import { createInterface } from "node:readline";

const [shape, countText] = process.argv.slice(2);
const count = Number(countText);
const sessionId = "s1";
const waiting = new Map<unknown, () => void>();
let lastId = 0;

const send = (frame: object) =>
  new Promise((resolve) =>
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`, resolve),
  );
const update = (update: object) => send({ method: "session/update", params: { sessionId, update } });

function request(method: string, params: object): Promise<void> {
  return new Promise((resolve) => {
    waiting.set(++lastId, resolve);
    void send({ id: lastId, method, params: { sessionId, ...params } });
  });
}

/** One command, whose output comes a line at a time. */
async function streamOutput(): Promise<void> {
  const call = { sessionUpdate: "tool_call_update", toolCallId: "t" };
  await update({
    ...call,
    sessionUpdate: "tool_call",
    title: "Test",
    kind: "execute",
    status: "in_progress",
  });
  for (let line = 0; line < count; line++) {
    const data = `${`line ${line}`.padEnd(79, ".")}\n`;
    await update({ ...call, _meta: { terminal_output_delta: { terminal_id: "t", data } } });
  }
  await update({ ...call, status: "completed" });
}

/** Each edit is announced, asked about and written, and is never reported as finished. */
async function editWithoutEnding(): Promise<void> {
  const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
  for (let edit = 0; edit < count; edit++) {
    const path = join(process.cwd(), `edit-${edit}.txt`);
    const toolCall = { toolCallId: `t${edit}`, title: "Edit", kind: "edit", locations: [{ path }] };
    await update({ sessionUpdate: "tool_call", ...toolCall });
    await request("session/request_permission", { toolCall, options });
    await request("fs/write_text_file", { path, content: "x" });
  }
}

const results: Record<string, object> = {
  initialize: { protocolVersion: 1 },
  "session/new": { sessionId },
  "session/prompt": { stopReason: "end_turn" },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  if (method === undefined) return waiting.get(id)?.();
  const work = method === "session/prompt" && (shape === "output" ? streamOutput() : editWithoutEnding());
  if (id !== undefined) void Promise.resolve(work).then(() => send({ id, result: results[method] ?? {} }));
});
