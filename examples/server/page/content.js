// Draws what an agent wrote: Markdown, code, diffs and tool calls.
import { structuredPatch } from "diff";
import DOMPurify from "dompurify";
import { Marked } from "marked";
import { element } from "./dom.js";

/** @typedef {Extract<import("@rollcall/acp-runtime").StoredEntry, { type: "tool" }>["call"]} ToolCall */

/** @type {(text: string) => string} */
const escaped = (text) => element("p", {}, text).innerHTML;

const marked = new Marked({
  renderer: {
    // An agent that writes <div> is talking about code.
    html: ({ text }) => escaped(text),
    // An image would load by itself, and its address can carry your files to someone else.
    image: ({ raw }) => escaped(raw),
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const allowed = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul".split(
      " ",
    ),
  ALLOWED_ATTR: ["align", "href", "start"],
};

/** @param {string} text */
export function markdown(text) {
  const html = marked.parse(text, { async: false });
  const clean = DOMPurify.sanitize(html, { ...allowed, RETURN_DOM_FRAGMENT: true });
  const made = element("div", { className: "markdown" }, clean);
  for (const link of made.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  return made;
}

/**
 * Spells out characters that are invisible or reorder text, which could disguise what a person approves.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(
    /(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** @param {string} text */
const code = (text) => element("pre", {}, visible(text));

/** @param {ToolCall["diffs"][number]} diff */
function diffLines({ oldText = "", newText = "", patch }) {
  if (patch !== undefined) return patch.trimEnd().split("\n");
  const changes = structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: 1000 });
  // Comparing two very different texts takes too long, so they are shown whole.
  if (!changes)
    return [
      ...oldText.split("\n").map((line) => `-${line}`),
      ...newText.split("\n").map((line) => `+${line}`),
    ];
  // The texts may be fragments of a file, so there are no line numbers.
  return changes.hunks.flatMap(({ lines }, index) => (index > 0 ? ["⋯", ...lines] : lines));
}

/** @param {ToolCall["diffs"][number]} diff */
function showDiff(diff) {
  const lines = element("pre");
  for (const line of diffLines(diff)) {
    const tag = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
    if (!line.startsWith("\\")) lines.append(element(tag, {}, visible(line.replace(/\r$/, ""))));
  }
  return element("figure", { className: "diff" }, element("figcaption", {}, visible(diff.path)), lines);
}

/**
 * All that a call does, since its title alone can hide that.
 * @param {ToolCall} call
 */
export function showCall({ command, cwd, env = {}, diffs, paths, input, mcp, output }) {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}\n`);
  const others = paths.filter((path) => !diffs.some((diff) => diff.path === path));
  const json = JSON.stringify(input ?? mcp?.input ?? {}, undefined, 2);
  const open = command === undefined && diffs.length === 0;
  return element(
    "div",
    { className: "call-body" },
    cwd && element("p", { className: "faint" }, `In ${visible(cwd)}`),
    command && code(`${variables.join("")}$ ${command}`),
    ...others.map((path) => element("p", { className: "faint" }, visible(path))),
    ...diffs.map(showDiff),
    json !== "{}" && element("details", { open }, element("summary", {}, "Input"), code(json)),
    output && element("pre", { className: "output" }, output),
  );
}
