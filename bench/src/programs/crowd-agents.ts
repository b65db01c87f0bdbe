// Many scripted agents in one process, one for each connection. A prompt is the number of updates to send, 50 a second.
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const updateMs = 20;
const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "lorem ipsum sit " } };
const results: Record<string, object> = {
  initialize: { protocolVersion: 1 },
  "session/new": { sessionId: "s1" },
  "session/prompt": { stopReason: "end_turn" },
};

createServer({ noDelay: true }, (socket) => {
  const send = (frame: object) => socket.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
  async function answer(line: string): Promise<void> {
    const { id, method, params } = JSON.parse(line);
    const count = method === "session/prompt" ? Number(params.prompt[0].text) : 0;
    // Real agents do not keep step with each other.
    const startedAt = performance.now() + Math.random() * updateMs;
    for (let sent = 0; sent < count; sent++) {
      await sleep(Math.max(0, startedAt + sent * updateMs - performance.now()));
      send({ method: "session/update", params: { sessionId: "s1", update } });
    }
    if (id !== undefined) send({ id, result: results[method] ?? {} });
  }
  createInterface({ input: socket })
    .on("line", (line) => void answer(line))
    .on("error", () => {});
}).listen(0, "127.0.0.1", function (this: { address(): unknown }) {
  console.log(JSON.stringify(this.address()));
});
process.stdin.resume().on("end", () => process.exit());
