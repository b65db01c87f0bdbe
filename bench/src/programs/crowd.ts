// Holds many conversations, each with a streaming agent and three readers, and prints what that cost this process.
import { strictEqual } from "node:assert";
import { once } from "node:events";
import { connect } from "node:net";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import type { Spawn } from "@rollcall/acp-client";
import { type Conversation, createRuntime } from "@rollcall/acp-runtime";
import { defineEngine } from "@rollcall/engine-profiles";

const [port = 0, conversationCount = 0, seconds = 0] = process.argv.slice(2, 5).map(Number);
const updates = seconds * 50;
const resolutionMs = 10;

const spawn: Spawn = async () => {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true });
  await once(socket, "connect");
  const exited = new Promise<{ code: number; signal: null }>((resolve) =>
    socket.on("close", () => resolve({ code: 0, signal: null })),
  );
  return { stdin: socket, stdout: socket, exited, terminate: async () => void socket.destroy() };
};

async function read(conversation: Conversation): Promise<void> {
  let characters = 0;
  for await (const event of conversation.events({ until: "idle" }))
    if (event.type === "text") characters += event.text.length;
  strictEqual(characters, updates * 16);
}

const delay = monitorEventLoopDelay({ resolution: resolutionMs });
let collectingMs = 0;

/** The memory that is in use after this share of the run. The collection that it forces is not counted. */
async function memoryAt(share: number): Promise<number> {
  await sleep(seconds * 1000 * share);
  delay.disable();
  const before = process.cpuUsage();
  // Buffers that one collection finds are only freed by the next.
  globalThis.gc?.();
  globalThis.gc?.();
  const { user, system } = process.cpuUsage(before);
  collectingMs += (user + system) / 1000;
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  delay.enable();
  return (heapUsed + arrayBuffers) / 2 ** 20;
}

const engines = [defineEngine({ id: "streaming", command: "streaming" })];
const runtime = createRuntime({ stateDir: process.argv[5] ?? "", engines, maxWarm: conversationCount });
const conversations: Conversation[] = [];
for (let index = 0; index < conversationCount; index++) {
  const conversation = await runtime.open(`c${index}`, { engine: "streaming", launch: { spawn } });
  await conversation.start();
  conversations.push(conversation);
}

const cpuBefore = process.cpuUsage();
delay.enable();
const [early, late] = await Promise.all([
  memoryAt(0.3),
  memoryAt(0.9),
  ...conversations.flatMap((each) => [
    each.prompt(`${updates}`, { collect: false }).result,
    read(each),
    read(each),
    read(each),
  ]),
]);
const { user, system } = process.cpuUsage(cpuBefore);
const cpu = (user + system) / 1000 - collectingMs;
console.log(JSON.stringify({ cpu, early, late, delay: delay.percentile(99) / 1e6 - resolutionMs }));
await runtime.close();
