import { closeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { textChunk } from "../server/call.js";
import type { Call } from "../server/types.js";
import { updateFrame } from "../server/versions.js";
import { encode, write } from "../server/wire.js";

const batchLength = 64 * 1024;
/** A stubborn process gives up in the end, so that a failed test leaves nothing for good. */
export const stubbornMs = 120_000;

export async function writeRepeated(
  stream: NodeJS.WriteStream,
  text: string,
  times: number,
  signal?: AbortSignal,
): Promise<void> {
  const perBatch = Math.ceil(batchLength / Math.max(text.length, 1));
  for (let left = times; left > 0 && !signal?.aborted; left -= perBatch) {
    await write(stream, text.repeat(Math.min(left, perBatch)));
    // Pipes can be synchronous, and a cancel is only read between tasks.
    await new Promise(setImmediate);
  }
}

export async function writeBytewise(text: string): Promise<void> {
  for (const byte of Buffer.from(text)) {
    await write(process.stdout, Uint8Array.of(byte));
    await sleep(1);
  }
}

export function flood(call: Call, text: string, count: number, signal?: AbortSignal): Promise<void> {
  const chunk = {
    ...textChunk("agent_message_chunk", text),
    ...(call.protocolVersion === 2 && { messageId: "flood" }),
  };
  // The first goes the usual way, which in v2 acknowledges the prompt.
  if (count > 0) call.update(chunk);
  return writeRepeated(process.stdout, encode(updateFrame(call.sessionId, chunk)), count - 1, signal);
}

export async function closeStream(name: "stdin" | "stdout"): Promise<void> {
  if (name === "stdin") process.stdin.destroy();
  else await write(process.stdout, "");
  closeSync(name === "stdin" ? 0 : 1);
  setTimeout(() => {}, stubbornMs);
}

/** Resolves with the child's id once it ignores signals. */
export async function spawnStubborn(options: { detached?: boolean; holdsPipes?: boolean }): Promise<number> {
  const { spawn } = await import("node:child_process");
  const program = `for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(name, () => {});
    setTimeout(() => process.exit(), ${stubbornMs}); process.send("ready");`;
  const pipes = options.holdsPipes ? "inherit" : "ignore";
  const child = spawn(process.execPath, ["-e", program], {
    detached: options.detached,
    stdio: ["ignore", pipes, pipes, "ipc"],
  });
  await new Promise((resolve) => child.once("message", resolve));
  return Number(child.pid);
}
