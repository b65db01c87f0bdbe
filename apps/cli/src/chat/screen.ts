import { createStyle, stderr, stdout } from "../output/channel.js";
import { createLive } from "../output/live.js";
import { createPlainFilter } from "../output/plain.js";
import { createAnswer } from "../render/answer.js";
import { MarkdownStream, markdownLines } from "../render/markdown.js";
import type { Screen } from "../render/screen.js";

type Prose = "answer" | "thought";

const noColours = createStyle(false);

/**
 * The screen of a chat at a terminal. Only whole lines are printed. Below them it redraws the block of
 * Markdown that is still being written, the status, and the line that the user is typing.
 */
export function createChatScreen(status: (spinner: string) => string[], typedLines: () => string[]): Screen {
  const answer = createAnswer();
  const thoughts = createPlainFilter();
  const markdown = new MarkdownStream();
  let prose: Prose = "answer";
  let lastPrinted: Prose | "steps" | "other" | undefined;
  let preview = { text: "", lines: [] as string[] };

  function draw(text: string): string[] {
    const { style, columns } = stdout;
    if (prose === "answer") return markdownLines(text, { style, columns });
    return markdownLines(text, { style: noColours, columns }).map(stderr.style.dim);
  }

  const live = createLive(stderr, (spinner) => {
    if (preview.text !== markdown.open) preview = { text: markdown.open, lines: draw(markdown.open) };
    const below = [...status(spinner).slice(0, 8), ...typedLines()];
    const room = Math.max((process.stderr.rows || 24) - below.length - 4, 1);
    const gap = lastPrinted && preview.lines.length > 0 ? [""] : [];
    return [...gap, ...preview.lines.slice(-room), ...below];
  });

  function print(kind: NonNullable<typeof lastPrinted>, lines: readonly string[]) {
    if (lines.length === 0) return;
    live.erase();
    if (lastPrinted && !(kind === "steps" && lastPrinted === "steps")) stderr.write("\n");
    (kind === "answer" ? stdout : stderr).writeLines(lines);
    lastPrinted = kind;
  }

  const endProse = () => print(prose, draw(markdown.end()));

  function write(kind: Prose, text: string) {
    if (!text) return;
    if (kind !== prose) endProse();
    prose = kind;
    for (const finished of markdown.push(text)) print(kind, draw(finished));
    live.start();
  }

  return {
    answer(event) {
      const text = answer.read(event);
      if (text || event.type === "tool") write("thought", thoughts.end());
      write("answer", text);
    },
    think: (text) => write("thought", thoughts.push(text)),
    steps(lines) {
      if (lines.length === 0) return;
      endProse();
      print("steps", lines);
    },
    animate: () => live.start(),
    pause() {
      endProse();
      live.stop();
      lastPrinted &&= "other";
    },
    end(summary) {
      write("thought", thoughts.end());
      write("answer", answer.end());
      endProse();
      print("other", summary);
      live.stop();
      lastPrinted = undefined;
    },
  };
}
