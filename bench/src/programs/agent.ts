// The scripted agent. It is leaner than the test kit's, since time spent here would flatter every ratio.
import { type Job, textLength } from "../job.js";

const [shape, count, size] = process.argv.slice(2);
const job = { shape, count: Number(count), size: Number(size) } as Job;
const sessionId = "s1";
const batchLength = 64 * 1024;
const text = "lorem ipsum sit ".repeat(Math.ceil(job.size / 16)).slice(0, job.size);

const line = (frame: object) => `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`;
const update = (update: object) => line({ method: "session/update", params: { sessionId, update } });
const announce = (toolCallId: string) =>
  update({
    sessionUpdate: "tool_call",
    toolCallId,
    title: "Test",
    kind: "execute",
    rawInput: { command: "npm test" },
  });

function output(toolCallId: string, index: number, status: string): string {
  const content = [
    { type: "content", content: { type: "text", text: text.slice(0, textLength(job, index)) } },
  ];
  return update({ sessionUpdate: "tool_call_update", toolCallId, status, content });
}

async function send(count: number, frame: (index: number) => string): Promise<void> {
  for (let index = 0; index < count; ) {
    let batch = "";
    while (index < count && batch.length < batchLength) batch += frame(index++);
    await new Promise((resolve) => process.stdout.write(batch, resolve));
  }
}

async function play(): Promise<void> {
  if (job.shape === "tool-calls") {
    await send(job.count, (index) => announce(`t${index}`));
    await send(job.count, (index) => output(`t${index}`, index, "completed"));
  } else if (job.shape === "growing-output") {
    await send(1, () => announce("t"));
    await send(job.count, (index) => output("t", index, index + 1 < job.count ? "in_progress" : "completed"));
  } else {
    const chunk = update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    await send(job.count, () => chunk);
  }
}

const results: Record<string, object> = {
  initialize: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
  "session/new": { sessionId },
  "session/set_mode": { _meta: { text } },
  "session/prompt": { stopReason: "end_turn" },
};

let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk: string) => {
  const lines = (unfinished + chunk).split("\n");
  unfinished = lines.pop() ?? "";
  for (const { id, method } of lines.map((each) => JSON.parse(each))) {
    const answer = () => process.stdout.write(line({ id, result: results[method] ?? {} }));
    if (method === "session/prompt" || method === "session/load") void play().then(answer);
    else if (id !== undefined) answer();
  }
});
