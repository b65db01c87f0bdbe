import { callListener } from "../rpc/listener.js";
import type { Tap } from "../rpc/types.js";
import type { Mask } from "../secrets/mask.js";
import { maskFrame } from "./mask-frame.js";

export type FrameObserver = (dir: "in" | "out", frame: unknown) => void;

/** The tap gets its own masked copy of each frame, so it can neither leak nor alter the real one. */
export function observeFrames(tap: Tap, mask: Mask): FrameObserver {
  const start = performance.now();
  return (dir, frame) => {
    const t = Math.round(performance.now() - start);
    callListener(tap, { t, dir, frame: maskFrame(frame, mask) });
  };
}
