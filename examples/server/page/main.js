// Follows the conversation's events, folds them into a view, and draws that. The page keeps no other state.
import { emptyView, reduceView } from "@rollcall/acp-runtime/view";
import { drawList, element } from "./dom.js";
import { showRequest } from "./requests.js";
import { drawTurns } from "./turns.js";

const token = location.hash.slice(1);
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const prompt = /** @type {HTMLTextAreaElement} */ (byId("prompt"));
const composer = /** @type {HTMLFormElement} */ (byId("composer"));
const history = byId("history");

let view = emptyView;
let isConnected = false;

/** @type {(path: string, body: object) => Promise<boolean>} */
async function post(path, body) {
  const request = { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${path}?${new URLSearchParams({ token })}`, request).catch(() => undefined);
  const problem = response ? await response.text() : "The server did not answer. Try again.";
  byId("problem").textContent = problem;
  return response?.ok === true;
}

function draw() {
  const { state, turns, queue, pending } = view;
  drawTurns(byId("turns"), turns);
  // One at a time, so that the buttons always belong to what is shown above them.
  drawList(byId("request"), pending.slice(0, 1), (request) =>
    showRequest(request, (answer) => void post("answer", { id: request.id, answer })),
  );
  drawList(byId("queue"), queue, ({ id, text }) => {
    const remove = element("button", { type: "button", onclick: () => post("cancel", { id }) }, "Remove");
    return element("li", {}, element("span", {}, text), remove);
  });
  const running = turns.find(({ outcome }) => outcome === "running") ?? queue[0];
  byId("stop").hidden = !running;
  byId("stop").onclick = () => post("cancel", { id: running?.id });

  const label = { idle: "Ready", running: "Working", waiting: "Needs you" }[state];
  byId("state").textContent = isConnected
    ? label + (pending.length > 1 ? ` (${pending.length})` : "")
    : "Offline";
  document.body.className = isConnected ? state : "offline";
  byId("controls").toggleAttribute("disabled", !isConnected);
}

// Events are folded in batches, since a long history arrives all at once.
/** @type {import("@rollcall/acp-runtime").ConversationEvent[]} */
const arrived = [];
function drawArrived() {
  view = reduceView(view, arrived.splice(0));
  draw();
}

// The browser connects again by itself, and the server goes on after the last event that it had.
const events = new EventSource(`events?${new URLSearchParams({ token })}`);
events.onmessage = ({ data }) => {
  if (arrived.push(JSON.parse(data)) === 1) requestAnimationFrame(drawArrived);
};
events.addEventListener("hello", ({ data }) => {
  const { engine, cwd, seq } = JSON.parse(data);
  // The conversation was removed, and this is a new one of the same name.
  if (seq < view.seq) location.reload();
  byId("place").textContent = `${engine} in ${cwd}`;
  byId("problem").textContent = "";
  isConnected = true;
  draw();
});
events.onerror = () => {
  byId("problem").textContent =
    events.readyState === EventSource.CLOSED
      ? "The server refused this page. Open the address that it printed."
      : "The server is not answering. This page goes on when it is back.";
  isConnected = false;
  draw();
};
window.onhashchange = () => location.reload();

// A prompt keeps its key until the server has it, so a double click or a retry cannot run it twice.
let draft = { text: "", key: "" };
composer.onsubmit = async (event) => {
  event.preventDefault();
  const text = prompt.value;
  if (text.trim() === "") return;
  if (text !== draft.text) draft = { text, key: crypto.randomUUID() };
  follow(true);
  if (!(await post("prompt", draft))) return;
  draft = { text: "", key: "" };
  if (prompt.value === text) prompt.value = "";
};
prompt.onkeydown = (event) => {
  // A phone has no Shift+Enter, so there Enter is a line break.
  const hasKeyboard = matchMedia("(hover: hover)").matches;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
  event.preventDefault();
  composer.requestSubmit();
};

// By the second click of a double click, another button may be under the pointer.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// The history follows the answer, until the reader scrolls up, or opens something while the agent rests.
let isFollowing = true;
let lastTop = 0;
function follow(/** @type {boolean} */ should) {
  isFollowing = should;
  if (should) history.scrollTop = history.scrollHeight;
  byId("latest").hidden = isAtEnd();
}
const isAtEnd = () => history.scrollHeight - history.scrollTop - history.clientHeight < 8;
history.onscroll = () => {
  if (isAtEnd()) isFollowing = true;
  else if (history.scrollTop < lastTop) isFollowing = false;
  lastTop = history.scrollTop;
  byId("latest").hidden = isFollowing;
};
history.onclick = ({ target }) => {
  if (target instanceof Element && target.closest("summary") && view.state === "idle") isFollowing = false;
};
byId("latest").onclick = () => follow(true);
const resized = new ResizeObserver(() => follow(isFollowing));
resized.observe(history);
resized.observe(byId("turns"));
