import { randomBytes } from "node:crypto";
import type { PromptOptions, Session, TurnResult } from "@rollcall/acp-client";
import { ensure, quote } from "../checks/check.js";
import type { ModelRequest, Step } from "../model/script.js";
import type { Trial } from "./trial.js";

/** A word that the agent can only have from where we put it. */
export function token(name: string): string {
  return `${name}-${randomBytes(4).toString("hex")}`;
}

export interface Played {
  result: TurnResult;
  requests: readonly ModelRequest[];
}

/** Runs one turn in which the model takes these steps. */
export async function play(
  trial: Trial,
  session: Session,
  steps: Step[],
  options?: PromptOptions,
): Promise<Played> {
  const { prompt, requests } = trial.lab.model.script(...steps);
  return { result: await session.prompt(prompt, options).result, requests };
}

export interface Exchange {
  result: TurnResult;
  /** The request whose answer the agent passed on, as against its side requests. */
  request: ModelRequest;
  /** A word of that answer, which later requests carry as history. */
  answer: string;
}

/** Runs a turn of text, which must complete with the model's own answer. */
export async function converse(
  trial: Trial,
  session: Session,
  { thought, ...options }: PromptOptions & { thought?: string } = {},
): Promise<Exchange> {
  const word = token("answer");
  const answerTo = ({ serial }: ModelRequest) => `${word}-${serial}-end`;
  const { result, requests } = await play(
    trial,
    session,
    [(asked) => ({ text: answerTo(asked), thought })],
    options,
  );
  ensure(requests.length > 0, `The prompt never reached the model. ${describeEnd(result)}`);
  const request = requests.find((asked) => result.text.includes(answerTo(asked)));
  ensure(request, `The model's answer did not come back. ${describeEnd(result)}`);
  ensure(result.outcome === "completed", describeEnd(result));
  return { result, request, answer: answerTo(request) };
}

export function describeEnd({ outcome, text }: TurnResult): string {
  return `The turn ended as ${outcome}, ${text ? `saying ${quote(text)}` : "with no text"}.`;
}
