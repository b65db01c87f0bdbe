import type { VerifyProgress } from "@rollcall/acp-verify";
import { stderr } from "../output/channel.js";
import { duration, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { plainLine } from "../output/plain.js";

interface Progress {
  update(this: void, progress: VerifyProgress): void;
  stop(): void;
}

/** A terminal shows each engine's current check. A log gets a line as each engine starts and ends. */
export function showProgress(engines: number): Progress {
  const startedAt = performance.now();
  const elapsed = () => duration(performance.now() - startedAt);
  const running = new Map<string, string>();
  const live = createLive(stderr, (spinner) => [
    `${stderr.style.cyan(spinner)} Verifying ${plural(engines, "engine")}, ${elapsed()}`,
    ...running.values(),
  ]);
  live.start();

  return {
    update({ engine, check, done, total }) {
      const name = plainLine(engine);
      if (done === 0 && !stderr.isTerminal) stderr.write(`${name}: started after ${elapsed()}\n`);
      running.set(engine, `  ${name} ${stderr.style.dim(`${done}/${total} ${check}`)}`);
      if (done < total) return;
      running.delete(engine);
      live.stop();
      stderr.write(`${stderr.style.dim(`${name}: ${plural(total, "check")} done after ${elapsed()}`)}\n`);
      live.start();
    },
    stop: () => live.stop(),
  };
}
