// Draws the history: each prompt, and what the agent did about it.
import { callStatus } from "@rollcall/acp-runtime/view";
import { markdown, showCall, visible } from "./content.js";
import { drawList, element } from "./dom.js";

/** @typedef {import("@rollcall/acp-runtime/view").TurnView} TurnView */
/** @typedef {import("@rollcall/acp-runtime").StoredEntry} Entry */

/** @type {Record<string, string>} */
const endings = {
  running: "",
  completed: "",
  cancelled: "Stopped.",
  denied: "The agent stopped after a denial.",
  interrupted: "Interrupted: the server stopped during this turn.",
};

/**
 * @param {Element} parent
 * @param {readonly TurnView[]} turns
 */
export function drawTurns(parent, turns) {
  drawList(parent, turns, (turn, old) => {
    const article = old?.id === turn.id ? old : showPrompt(turn);
    const notices = turn.notices.map((notice) => ({ type: /** @type {const} */ ("notice"), ...notice }));
    const statusOf = (/** @type {Entry} */ entry) =>
      entry.type === "tool" ? callStatus(turn, entry.call) : "";
    article.className = turn.outcome;
    drawList(
      /** @type {Element} */ (article.querySelector(".entries")),
      [...notices, ...turn.entries],
      (entry, before) => showEntry(entry, statusOf(entry), before),
      (entry) => [entry, statusOf(entry)],
    );
    const ending = turn.error
      ? [turn.error.message, turn.error.hint].filter(Boolean).join("\n")
      : (endings[turn.outcome] ?? `The turn ended: ${turn.outcome}.`);
    article.lastElementChild?.replaceChildren(ending);
    return article;
  });
}

/** @param {TurnView} turn */
function showPrompt({ id, prompt, attachments }) {
  return element(
    "article",
    { id },
    element(
      "p",
      { className: "prompt" },
      [prompt, ...attachments.map((name) => `Attached: ${name}`)].join("\n"),
    ),
    element("div", { className: "entries" }),
    element("p", { className: "ending" }),
  );
}

/**
 * @param {Entry} entry
 * @param {string} status
 * @param {Element | undefined} old
 */
function showEntry(entry, status, old) {
  const wasOpen = old instanceof HTMLDetailsElement && old.open;
  switch (entry.type) {
    case "text":
      return markdown(entry.text);
    case "thought":
      return foldable("thought", wasOpen, ["Thinking"], () => markdown(entry.text));
    case "tool": {
      const { call } = entry;
      const title = `${call.subagent ? "↳ " : ""}${visible(call.title)}`;
      const summary = [
        element("span", { className: "title" }, title),
        element("span", { className: `status ${status}` }, status.replace("_", " ")),
      ];
      const matters = status === "failed" || (status === "completed" && call.diffs.length > 0);
      return foldable("call", wasOpen || matters, summary, () => showCall(call));
    }
    case "plan": {
      const steps = entry.entries.map(({ content, status }) =>
        element("li", { className: status, title: status.replace("_", " ") }, content),
      );
      const body = entry.markdown ? markdown(entry.markdown) : element("ol", {}, ...steps);
      return element("section", { className: "plan" }, element("h2", {}, "Plan"), body);
    }
    case "question": {
      const answer = element("strong", {}, entry.answers?.join(", ") ?? "No answer");
      return element("p", { className: "answered" }, `${entry.text} `, answer);
    }
    case "notice":
      return element(
        "p",
        { className: entry.level === "steer" ? "prompt" : `notice ${entry.level}` },
        entry.text,
      );
    default:
      return element("div", { hidden: true });
  }
}

/**
 * The body is drawn when it is first opened, which keeps a turn of a thousand calls quick.
 * @param {string} className
 * @param {boolean} open
 * @param {(Node | string)[]} summary
 * @param {() => Element} showBody
 */
function foldable(className, open, summary, showBody) {
  const details = element("details", { className, open }, element("summary", {}, ...summary));
  if (open) details.append(showBody());
  else details.addEventListener("toggle", () => details.append(showBody()), { once: true });
  return details;
}
