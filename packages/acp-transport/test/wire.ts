import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createPeer, type Peer, type PeerOptions } from "../src/index.js";

interface Wire {
  peer: Peer;
  input: PassThrough;
  output: PassThrough;
  notified: unknown[];
  noise: string[];
  /** Writes each chunk as a read of its own. */
  feed: (...chunks: (string | Uint8Array)[]) => Promise<void>;
  /** The frames written since the last call. */
  sent: () => unknown[];
}

export const json = (fields: object): string => JSON.stringify({ jsonrpc: "2.0", ...fields });
export const line = (fields: object): string => `${json(fields)}\n`;

/** A peer whose other side is the test. */
export function wire(options: Partial<PeerOptions> = {}): Wire {
  const input = new PassThrough();
  const output = new PassThrough();
  const notified: unknown[] = [];
  const noise: string[] = [];
  const peer = createPeer({
    input,
    output,
    onNotification: (_method, params) => notified.push(params),
    onNoise: (text) => noise.push(text),
    ...options,
  });
  return {
    peer,
    input,
    output,
    notified,
    noise,
    async feed(...chunks) {
      await nextTurn();
      for (const chunk of chunks) input.write(chunk);
      await nextTurn();
    },
    sent: () =>
      String(output.read() ?? "")
        .split("\n")
        .filter(Boolean)
        .map((text): unknown => JSON.parse(text)),
  };
}
