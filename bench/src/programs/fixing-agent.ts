// The least agent that passes a task: its turn writes one file.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (frame: object) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
const sessionId = "s1";
const results: Record<string, object> = {
  initialize: { protocolVersion: 1 },
  "session/new": { sessionId },
  "session/prompt": { stopReason: "end_turn" },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "session/prompt") {
    writeFileSync("src/0.txt", "right\n");
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done" } };
    send({ method: "session/update", params: { sessionId, update } });
  }
  if (id !== undefined) send({ id, result: results[method] ?? {} });
});
