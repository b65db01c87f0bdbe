// Draws what the agent waits for: a permission, or the answers to its questions.
import { markdown, showCall, visible } from "./content.js";
import { element } from "./dom.js";

/** @typedef {import("@rollcall/acp-runtime").PendingRequest} PendingRequest */
/** @typedef {Extract<PendingRequest, { kind: "question" }>["question"]} QuestionRequest */
/** @typedef {(answer: import("@rollcall/acp-runtime").RequestAnswer) => void} Answer */

/** A new request appears where the last one was, so a click that was meant for that one must not count. */
const readingMs = 500;

/**
 * @param {PendingRequest} request
 * @param {Answer} answer
 */
export function showRequest(request, answer) {
  const { body, buttons, onSubmit } =
    request.kind === "permission" ? permission(request, answer) : questions(request.question, answer);
  const actions = element("fieldset", { className: "actions", disabled: true }, ...buttons);
  setTimeout(() => (actions.disabled = false), readingMs);
  const form = element(
    "form",
    { ariaLabel: "Request" },
    element("div", { className: "body" }, ...body),
    actions,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    onSubmit?.();
  };
  return form;
}

/** @typedef {{ body: import("./dom.js").Child[], buttons: import("./dom.js").Child[], onSubmit?: () => void }} Parts */

/** @type {(label: string, onclick: () => void, className?: string) => HTMLElement} */
const button = (label, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, label);

/** @type {(request: Extract<PendingRequest, { kind: "permission" }>, answer: Answer) => Parts} */
function permission({ call, canAlways, alwaysRules = [] }, answer) {
  const rules = visible(alwaysRules.join(", "));
  return {
    body: [
      element("h2", {}, visible(call.title)),
      showCall(call),
      canAlways && element("p", { className: "faint" }, `“Always” allows ${rules} for this session.`),
    ],
    buttons: [
      button("Deny", () => answer("deny")),
      canAlways && button("Always", () => answer("always")),
      button("Allow", () => answer("allow"), "primary"),
    ],
  };
}

/** @type {(request: QuestionRequest, answer: Answer) => Parts} */
function questions({ message, plan, questions }, answer) {
  const fields = questions.map(field);
  const isRepeated = questions.some(({ text }) => text === message);
  return {
    body: [
      !isRepeated && message && element("h2", {}, message),
      plan && markdown(plan),
      ...fields.map(({ box }) => box),
    ],
    buttons: [
      button("Decline", () => answer("deny")),
      element("button", { type: "submit", className: "primary" }, "Answer"),
    ],
    onSubmit: () => answer(Object.fromEntries(fields.map(({ id, values }) => [id, values()]))),
  };
}

/**
 * One question's controls: a choice for each option, and a box if it takes any text.
 * @param {QuestionRequest["questions"][number]} question
 */
function field({ id, text, options, multiple, freeText, optional, default: preset = [], limits = {} }) {
  const type = multiple ? "checkbox" : "radio";
  const choices = options.map((option) => ({
    ...option,
    input: element("input", { type, name: `question ${id}`, checked: preset.includes(option.id) }),
  }));
  const typed = element("input", {
    type: limits.type ? "number" : "text",
    step: limits.type === "integer" ? "1" : "any",
    min: String(limits.minimum ?? ""),
    max: String(limits.maximum ?? ""),
    value: preset.filter((value) => !options.some((option) => option.id === value)).join(", "),
    placeholder: options.length > 0 ? "Something else" : "",
    ariaLabel: options.length > 0 ? "Something else" : text,
  });
  const values = () => [
    ...choices.filter(({ input }) => input.checked).map((choice) => choice.id),
    ...(freeText && typed.value !== "" ? [typed.value] : []),
  ];

  // With no answer the agent would get the default, which is not what an empty field shows.
  const isRequired = !optional || preset.length > 0;
  const check = () =>
    (choices[0]?.input ?? typed).setCustomValidity(
      isRequired && values().length === 0 ? "This needs an answer." : "",
    );
  check();

  const box = element(
    "fieldset",
    { className: "question" },
    element("legend", {}, text, !isRequired && element("span", { className: "faint" }, " (optional)")),
    ...choices.map(({ input, label, description }) =>
      element(
        "label",
        {},
        input,
        element("span", {}, label, description && element("small", {}, description)),
      ),
    ),
    freeText && typed,
    // A radio button cannot be cleared by itself.
    !isRequired &&
      !multiple &&
      !freeText &&
      element("label", {}, element("input", { type, name: `question ${id}`, checked: true }), "Leave open"),
  );
  box.oninput = ({ target }) => {
    if (!multiple && target === typed) for (const { input } of choices) input.checked = false;
    else if (!multiple) typed.value = "";
    check();
  };
  return { id, box, values };
}
