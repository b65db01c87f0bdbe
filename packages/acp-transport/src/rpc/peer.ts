import { messageOf, RollcallError } from "../errors.js";
import { Connection } from "./connection.js";
import type { Peer, PeerOptions } from "./types.js";

/** Speaks JSON-RPC, one frame a line, over any pair of streams. It closes when either of them ends. */
export function createPeer(options: PeerOptions): Peer {
  const { label = "the other side" } = options;
  const { peer }: Connection = new Connection({
    ...options,
    label,
    mask: (text) => text,
    onBroken: (_stream, cause) => {
      const what = cause === undefined ? "ended" : `failed: ${messageOf(cause)}`;
      peer.close(new RollcallError("closed", `The connection to ${label} ${what}`, { engine: label, cause }));
    },
  });
  return peer;
}
