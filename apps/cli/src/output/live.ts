import type { Channel } from "./channel.js";
import { hang, width } from "./layout.js";

const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const frameMs = 80;

/** Lines at the bottom of a terminal that are redrawn in place. */
export interface Live {
  /** Draws on each tick from now on. The cursor must be at the start of a line. */
  start(): void;
  /** Erases the lines. Call it before any other output. */
  stop(): void;
  /** Erases the lines, which the next tick draws again below any other output. */
  erase(): void;
}

/** Off a terminal it draws nothing. */
export function createLive(channel: Channel, draw: (spinner: string) => readonly string[]): Live {
  let timer: NodeJS.Timeout | undefined;
  let height = 0;
  let tick = 0;

  function replaceWith(lines: readonly string[]) {
    if (height + lines.length === 0) return;
    const toTop = height > 0 ? `\r\x1b[${height}A` : "";
    channel.write(`${toTop}${lines.map((line) => `\x1b[2K${line}\n`).join("")}\x1b[J`);
    height = lines.length;
  }

  function redraw() {
    tick += 1;
    // A line that has wrapped or scrolled away cannot be found again.
    const rows = (process.stdout.rows || process.stderr.rows || 24) - 1;
    const lines = draw(frames.charAt(tick % frames.length));
    const fit = (line: string) => (width(line) > channel.columns ? hang("", line, channel.columns) : line);
    replaceWith(lines.flatMap(fit).slice(0, rows));
  }

  return {
    start() {
      if (channel.isTerminal) timer ??= setInterval(redraw, frameMs).unref();
    },
    erase: () => replaceWith([]),
    stop() {
      clearInterval(timer);
      timer = undefined;
      replaceWith([]);
    },
  };
}
