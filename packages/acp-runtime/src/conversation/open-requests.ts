import {
  type AgentEvent,
  type Answers,
  type PermissionDecision,
  type PermissionHandler,
  type QuestionHandler,
  type QuestionRequest,
  RollcallError,
  type TurnPolicy,
} from "@rollcall/acp-client";
import { checkAnswers } from "@rollcall/acp-client/internal";
import { isFields, longestTimerMs, messageOf } from "@rollcall/helpers";
import { now } from "../log/file.js";
import type { Recorder } from "../log/recorder.js";
import type { LogState } from "../log/state.js";
import type { RequestAnswer, RequestSubject } from "../types/events.js";

const defaultAnswerTimeoutMs = 600_000;

type Answer = PermissionDecision | Answers | undefined;

export interface OpenRequestsOptions {
  state: LogState;
  recorder: Recorder;
  currentPolicy(this: void): TurnPolicy;
  onFailure(this: void, error: unknown): void;
}

/** The session's handlers. They log each request, and settle it by the first of a handler, `answer` and the time limit. */
export class OpenRequests {
  readonly #options: OpenRequestsOptions;
  readonly #open = new Map<string, { subject: RequestSubject; settle(by: string, answer: Answer): void }>();
  /** By call id. The session takes every ruling of ours for a handler's, so its event needs correcting. */
  readonly #corrections = new Map<string, { by: string; reason?: string }>();

  constructor(options: OpenRequestsOptions) {
    this.#options = options;
  }

  readonly onPermission: PermissionHandler = async (request, { signal }) => {
    const { onPermission, holdRequests } = this.#options.currentPolicy();
    const { raw: _raw, ...shown } = request;
    if (!onPermission && !holdRequests) {
      this.#corrections.set(request.call.id, { by: "policy" });
      return "deny";
    }
    const ask = onPermission && ((context: { signal: AbortSignal }) => onPermission(request, context));
    const { by, answer } = await this.#wait({ kind: "permission", ...shown }, signal, ask);
    if (by === "timeout") this.#corrections.set(request.call.id, { by, reason: "nobody answered in time" });
    return typeof answer === "string" ? answer : "deny";
  };

  readonly onQuestion: QuestionHandler = async (question, { signal }) => {
    const { onQuestion, holdRequests } = this.#options.currentPolicy();
    if (!onQuestion && !holdRequests) return undefined;
    const ask = onQuestion && ((context: { signal: AbortSignal }) => onQuestion(question, context));
    const { answer } = await this.#wait({ kind: "question", question }, signal, ask);
    return typeof answer === "string" ? undefined : answer;
  };

  /** Gives a `permission` event its true `by`. Call it once for each event. */
  correct(event: AgentEvent): AgentEvent {
    if (event.type !== "permission") return event;
    const correction = this.#corrections.get(event.call.id);
    this.#corrections.delete(event.call.id);
    return { ...event, ...correction };
  }

  answer(id: string, given: RequestAnswer): void {
    const request = this.#open.get(id);
    if (!request) {
      const open = [...this.#open.keys()];
      const message = `No request ${id} is open: it may have been answered already`;
      throw new RollcallError("request-not-found", message, {
        hint: open.length > 0 ? `These are open: ${open.join(", ")}.` : undefined,
      });
    }
    const { subject } = request;
    request.settle(
      "answer",
      subject.kind === "question" ? toAnswers(subject.question, given) : toDecision(given),
    );
  }

  #wait(
    subject: RequestSubject,
    withdrawn: AbortSignal,
    askHandler: ((context: { signal: AbortSignal }) => Answer | Promise<Answer>) | undefined,
  ): Promise<{ by: string; answer: Answer }> {
    const { state, recorder, currentPolicy, onFailure } = this.#options;
    const { holdRequests, answerTimeoutMs = defaultAnswerTimeoutMs } = currentPolicy();
    const limitMs =
      holdRequests && answerTimeoutMs > 0 ? Math.min(answerTimeoutMs, longestTimerMs) : undefined;
    const expiresAt = limitMs === undefined ? undefined : new Date(Date.now() + limitMs).toISOString();
    const { id } = recorder.write(() => ({
      type: "request",
      request: { id: state.nextId("request"), turnId: state.turn?.id, at: now(), expiresAt, ...subject },
    })).request;

    return new Promise((resolve, reject) => {
      const settledElsewhere = new AbortController();
      const settle = (by: string, answer: Answer) => {
        if (!this.#open.delete(id)) return;
        clearTimeout(timer);
        withdrawn.removeEventListener("abort", withdraw);
        if (by !== "handler") settledElsewhere.abort(withdrawn.reason);
        try {
          recorder.write(() => ({ type: "answer", at: now(), id, by, answer }));
          resolve({ by, answer });
        } catch (error) {
          // The agent must not act on an approval of which there is no record.
          onFailure(error);
          resolve({ by, answer: undefined });
        }
      };
      const withdraw = () => settle("withdrawn", undefined);
      const timer =
        limitMs === undefined ? undefined : setTimeout(() => settle("timeout", undefined), limitMs);
      this.#open.set(id, { subject, settle });
      withdrawn.addEventListener("abort", withdraw);
      if (withdrawn.aborted) return withdraw();
      if (!askHandler) return;
      (async () => askHandler({ signal: settledElsewhere.signal }))().then(
        (answer) => settle("handler", answer),
        (error: unknown) => {
          reject(error);
          settle("handler", undefined);
        },
      );
    });
  }
}

function toDecision(given: RequestAnswer): PermissionDecision {
  if (given === "allow" || given === "always" || given === "deny") return given as PermissionDecision;
  throw new RollcallError("invalid-option", "This request is for a permission: answer allow, always or deny");
}

/** Checked here, so that a wrong answer is an error for who gave it, and leaves the request open. */
function toAnswers(request: QuestionRequest, given: RequestAnswer): Answers | undefined {
  const { questions } = request;
  try {
    const answers = isFields(given) ? (given as Answers) : fromText(request, given);
    const unknown = Object.keys(answers ?? {}).find((key) => !questions.some(({ id }) => id === key));
    if (unknown !== undefined) throw new Error(`there is no question "${unknown}"`);
    return answers && checkAnswers(request, answers);
  } catch (error) {
    const choices = questions.map(
      ({ id, options }) => `${id}: ${options.map(({ label }) => label).join(" | ") || "any text"}`,
    );
    throw new RollcallError("invalid-option", `That answer does not fit: ${messageOf(error)}`, {
      hint: `Answer deny, or give ${questions.length > 1 ? "an object with these keys" : "one of these"}. ${choices.join("; ")}`,
    });
  }
}

/** Text does not say which question it is for, so it can answer only a request that has one. */
function fromText({ questions }: QuestionRequest, given: unknown): Answers | undefined {
  if (typeof given !== "string") throw new Error("it is neither text nor an object");
  const only = questions.length === 1 ? questions[0] : undefined;
  if (only?.options.some(({ id, label }) => given === id || given === label)) return { [only.id]: given };
  if (given === "deny") return undefined;
  if (given === "allow" || given === "always") {
    for (const { id, options } of questions) {
      const approving = options.find(({ approves }) => approves);
      if (approving) return { [id]: approving.id };
    }
    throw new Error("this is a question, with nothing to allow");
  }
  if (!only) throw new Error(`there are ${questions.length} questions`);
  return { [only.id]: given };
}
