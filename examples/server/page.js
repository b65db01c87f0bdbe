import { emptyView, reduceView } from "@rollcall/acp-runtime/view";

const token = location.hash.slice(1);
const byId = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** A string among the children becomes a text node, so nothing that an agent says can become markup.
 * @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function post(path = "", body = "", id = "") {
  const response = await fetch(`${path}?${new URLSearchParams({ token, id })}`, { method: "POST", body });
  byId("problem").textContent = response.ok ? "" : (await response.text()) || "The token is wrong.";
  return response.ok;
}

function showTurn(/** @type {import("@rollcall/acp-runtime/view").TurnView} */ turn) {
  const entries = turn.entries.map((entry) => {
    if (entry.type === "tool") {
      const status = turn.denied.some(({ id }) => id === entry.call.id) ? "denied" : entry.call.status;
      return element("p", "tool", `${entry.call.title} (${status})`);
    }
    if (entry.type === "question")
      return element("p", "question", `${entry.text}\n› ${entry.answers?.join(", ") ?? "Declined"}`);
    return element("p", entry.type, "text" in entry ? entry.text : (entry.markdown ?? ""));
  });
  const ending = element("p", "outcome", turn.error?.message ?? turn.outcome);
  return element("article", "", element("h2", "", turn.prompt), ...entries, ending);
}

function showRequest(/** @type {import("@rollcall/acp-runtime").PendingRequest} */ request) {
  const asked = request.kind === "permission" ? request.call : request.question;
  const choices = "questions" in asked ? asked.questions[0]?.options.map(({ label }) => label) : ["allow"];
  const buttons = [...(choices ?? []), "deny"].map((answer) =>
    Object.assign(element("button", "", answer), { onclick: () => post("answer", answer, request.id) }),
  );
  const heading = "questions" in asked ? (asked.questions[0]?.text ?? "") : (asked.command ?? asked.title);
  const whole = element("pre", "", JSON.stringify(asked, undefined, 2));
  return element("section", "", element("h2", "", heading), whole, ...buttons);
}

let view = emptyView;
const events = new EventSource(`events?${new URLSearchParams({ token })}`);
events.onopen = () => (byId("problem").textContent = "");
events.onerror = () =>
  (byId("problem").textContent = "Not connected. Open the address that the server printed.");
events.onmessage = ({ data }) => {
  const before = view;
  view = reduceView(view, JSON.parse(data));
  // What has not changed keeps its identity, so only the rest is drawn again.
  for (const [index, turn] of view.turns.entries()) {
    if (index >= before.turns.length) byId("turns").append(showTurn(turn));
    else if (turn !== before.turns[index]) byId("turns").children[index]?.replaceWith(showTurn(turn));
  }
  if (view.pending !== before.pending) byId("pending").replaceChildren(...view.pending.map(showRequest));
  byId("state").textContent = `${view.state}, ${view.queue.length} queued`;
};
byId("cancel").onclick = () => post("cancel");
byId("form").onsubmit = async (event) => {
  event.preventDefault();
  if (await post("prompt", byId("prompt").value)) byId("prompt").value = "";
};
