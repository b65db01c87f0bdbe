// Preloaded into each measured process, to report what it used without its children.
import { readFileSync, writeSync } from "node:fs";

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  // `maxRSS` would begin at the size of the parent.
  const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "latin1"))?.[1];
  writeSync(3, JSON.stringify({ cpu: (user + system) / 1000, memory: Number(peakKiB) / 1024 }));
});
