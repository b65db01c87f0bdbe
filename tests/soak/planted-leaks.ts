import { execFileSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { type Census, hostSignal, marker, watch } from "./census.js";

/** For each kind, a way to leak it. Each gives back the way to undo that. */
export const plantedLeaks: Record<keyof Census, (allowed: Pick<Census, "values" | "bytes">) => () => void> = {
  processes() {
    const env = { ...process.env, ...marker };
    const orphan = Number(execFileSync("sh", ["-c", "sleep 60 >/dev/null 2>&1 & echo $!"], { env }));
    return () => process.kill(orphan, "SIGKILL");
  },
  descriptors() {
    const descriptor = openSync("/dev/null", "r");
    return () => closeSync(descriptor);
  },
  listeners() {
    const listener = () => {};
    hostSignal.addEventListener("abort", listener);
    return () => hostSignal.removeEventListener("abort", listener);
  },
  timers() {
    const timer = setInterval(() => {}, 60_000).unref();
    return () => clearInterval(timer);
  },
  objects: () => keep(watch({})),
  values: ({ values }) => keep(Array.from({ length: 3 * values }, () => Symbol())),
  bytes: ({ bytes }) => keep(Buffer.alloc(2 * bytes)),
};

function keep(value: object): () => void {
  const kept = new Set([value]);
  return () => kept.clear();
}
