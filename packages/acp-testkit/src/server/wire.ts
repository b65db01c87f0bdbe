import type { Frame } from "./types.js";

export function encode(frame: Frame): string {
  return `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`;
}

export function send(frame: Frame): void {
  process.stdout.write(encode(frame));
}

/** Resolves once the bytes have left, so that a slow reader holds the writer back. */
export function write(stream: NodeJS.WriteStream, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => stream.write(data, () => resolve()));
}

/** Exits after all that was written has left. */
export async function exit(code: number): Promise<never> {
  await Promise.all([write(process.stdout, ""), write(process.stderr, "")]);
  process.exit(code);
}

/** Splits on LF alone: `readline` would also split a frame at U+2028. */
export function readFrames(onFrame: (frame: Frame) => void): void {
  let unfinished = "";
  process.stdout.on("error", () => {});
  process.stdin.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) onFrame(JSON.parse(line));
  });
}
