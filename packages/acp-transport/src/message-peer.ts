import { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { waitAtMost } from "@rollcall/helpers";
import { createLauncher } from "./process/launcher.js";
import type { ChildPeer, LaunchOptions } from "./process/types.js";
import { Connection } from "./rpc/connection.js";
import type { PeerHandlers } from "./rpc/types.js";

/** JSON-RPC messages as objects, such as the official SDK's WebSocket and HTTP streams carry. */
export interface MessageTransport {
  readable: ReadableStream<unknown>;
  writable: WritableStream<unknown>;
}

export type MessagePeerOptions = Omit<LaunchOptions, "command" | "args" | "install"> & PeerHandlers;

const FLUSH_MS = 2000;
/** Long enough to tell a nearby server that we have left. */
const KILL_FLUSH_MS = 200;

/** A peer that has no process. Messages pass as lines of JSON inside, so every limit on a frame holds for them. */
export function createMessagePeer(transport: MessageTransport, options: MessagePeerOptions = {}): ChildPeer {
  const { masker, spawnTerminal } = createLauncher(options);
  const { mask } = masker;
  const messages = Readable.fromWeb(transport.readable, { objectMode: true });
  const input = messages.map((message) => `${JSON.stringify(message)}\n`);
  const writer = transport.writable.getWriter();
  const output = new Writable({
    write: (line: Buffer, _, done) => void writer.write(JSON.parse(String(line))).then(() => done(), done),
    final: (done) => void writer.close().then(() => done(), done),
  });
  const onNoise = (text: string) => options.onNoise?.(mask(text));
  const { peer } = new Connection({ ...options, input, output, masker, onNoise });

  async function shutdown({ graceMs = FLUSH_MS } = {}): Promise<void> {
    peer.close();
    await waitAtMost(graceMs, finished(output));
    messages.on("error", () => {}).destroy();
    writer.abort().catch(() => {});
  }
  void peer.closed.then(() => shutdown());

  const noProcess = { pid: undefined, withheld: [], tails: () => ({ stderr: "", stdout: "" }) };
  const addSecrets = (secrets: Iterable<string>) => masker.add(secrets);
  return {
    ...peer,
    ...noProcess,
    mask,
    addSecrets,
    spawnTerminal,
    shutdown,
    kill: () => shutdown({ graceMs: KILL_FLUSH_MS }),
  };
}
