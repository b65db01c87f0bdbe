import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { hang, pad, width } from "../output/layout.js";
import { plain } from "../output/plain.js";
import type { Page } from "./tool.js";

/** Markdown as lines for a terminal. HTML is shown as it is written, and a link shows where it leads. */
export function markdownLines(text: string, page: Page): string[] {
  try {
    return blocks(Lexer.lex(text), page);
  } catch {
    // Quotes or lists can be nested deeper than the stack goes.
    return plain(text).trimEnd().split("\n");
  }
}

function blocks(tokens: readonly Token[], page: Page, gap = [""]): string[] {
  const drawn = tokens
    .filter(({ type }) => type !== "space")
    .map((token) => block(token as MarkedToken, page));
  return drawn.flatMap((lines, index) => (index === 0 ? lines : [...gap, ...lines]));
}

function block(token: MarkedToken, page: Page): string[] {
  const { bold, cyan, dim } = page.style;
  switch (token.type) {
    case "heading":
      return wrap(bold(cyan(inline(token.tokens, page))), page);
    case "paragraph":
    case "text":
      return wrap(token.tokens ? inline(token.tokens, page) : plain(token.text), page);
    case "code":
      // Neither wrapped nor indented, so that it can be copied.
      return plain(token.text).split("\n").map(cyan);
    case "blockquote":
      return blocks(token.tokens, narrower(page, 2)).map((line) => `${dim("│")} ${line}`);
    case "list":
      return token.items.flatMap((item, index) =>
        listItem(item, token.ordered ? `${Number(token.start) + index}. ` : "• ", page),
      );
    case "table":
      return table(token, page);
    case "hr":
      return [dim("─".repeat(Math.min(page.columns, 40)))];
    default:
      return wrap(plain(token.raw).trimEnd(), page);
  }
}

function listItem({ tokens, task, checked }: Tokens.ListItem, bullet: string, page: Page): string[] {
  const lead = task ? `${bullet}[${checked ? "x" : " "}] ` : bullet;
  const content = tokens.filter(({ type }) => type !== "checkbox");
  const [first = "", ...rest] = blocks(content, narrower(page, lead.length), []);
  return [lead + first, ...rest.map((line) => " ".repeat(lead.length) + line)];
}

function table({ header, rows }: Tokens.Table, page: Page): string[] {
  const { bold, dim } = page.style;
  const cells = [header, ...rows].map((row, index) =>
    row.map(({ tokens }) => (index === 0 ? bold : String)(inline(tokens, page))),
  );
  const widths = header.map((_, column) => Math.max(1, ...cells.map((row) => width(row[column] ?? ""))));
  const total = () => widths.reduce((sum, size) => sum + size + 2, -2);
  // The widest column gives way, and its cells wrap at words.
  while (total() > page.columns && Math.max(...widths) > 10) {
    const widest = Math.max(...widths);
    widths[widths.indexOf(widest)] = widest - 1;
  }
  const [head = [], ...body] = cells.map((row) => {
    const wrapped = row.map((cell, column) => hang("", cell, widths[column] ?? 0));
    return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_, line) =>
      wrapped
        .map((lines, column) => pad(lines[line] ?? "", widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
  });
  return [...head, dim(widths.map((size) => "─".repeat(size)).join("  ")), ...body.flat()];
}

function inline(tokens: readonly Token[], page: Page): string {
  return tokens.map((token) => span(token as MarkedToken, page)).join("");
}

/** Each piece goes through `plain` again, since the parser can turn a character reference into a control code. */
function span(token: MarkedToken, page: Page): string {
  const { bold, italic, cyan, dim } = page.style;
  switch (token.type) {
    case "strong":
      return bold(inline(token.tokens, page));
    case "em":
      return italic(inline(token.tokens, page));
    case "codespan":
      return cyan(plain(token.text));
    case "link":
    case "image": {
      const isBare = token.href === token.text || token.href.endsWith(`//${token.text}`);
      return isBare ? plain(token.text) : `${inline(token.tokens, page)} ${dim(`(${plain(token.href)})`)}`;
    }
    case "br":
      return "\n";
    case "checkbox":
      return "";
    case "escape":
      return plain(token.text);
    default:
      return plain(token.raw);
  }
}

function wrap(text: string, { columns }: Page): string[] {
  return text.split("\n").flatMap((line) => (width(line) > columns ? hang("", line, columns) : line));
}

function narrower(page: Page, by: number): Page {
  return { ...page, columns: page.columns - by };
}

/** A block that grows past this is cut at a line, so that parsing it again and again stays cheap. */
const longestBlock = 8192;

/** Cuts Markdown that arrives in pieces into blocks that later text can no longer change. */
export class MarkdownStream {
  /** The block that is still being written. */
  open = "";

  /** Gives the text of the blocks that this piece has finished. */
  push(piece: string): string[] {
    const finished: string[] = [];
    for (let from = 0; from < piece.length; from += longestBlock) {
      const part = piece.slice(from, from + longestBlock);
      this.open += part;
      if (part.includes("\n")) finished.push(this.#take(this.#startOfLastBlock()));
      if (this.open.length > longestBlock) finished.push(this.#cutLongBlock());
    }
    return finished.filter((text) => text.trim());
  }

  end(): string {
    return this.#take(this.open.length);
  }

  #take(length: number): string {
    const taken = this.open.slice(0, length);
    this.open = this.open.slice(length);
    return taken;
  }

  /** Only whole lines are looked at, since the start of a line can still turn out to continue a block. */
  #startOfLastBlock(): number {
    const lines = this.open.slice(0, this.open.lastIndexOf("\n") + 1);
    try {
      const last = new Lexer().blockTokens(lines, []).findLast(({ type }) => type !== "space");
      return last ? Math.max(lines.lastIndexOf(last.raw.trimEnd()), 0) : 0;
    } catch {
      return 0;
    }
  }

  #cutLongBlock(): string {
    const [fence = ""] = /^\s*(`{3,}|~{3,})/.exec(this.open)?.slice(1) ?? [];
    const lastBreak = Math.max(this.open.lastIndexOf("\n"), 0) || this.open.lastIndexOf(" ");
    const taken = this.#take(lastBreak > longestBlock / 2 ? lastBreak + 1 : this.open.length);
    if (fence) this.open = `${fence}\n${this.open}`;
    return taken;
  }
}
