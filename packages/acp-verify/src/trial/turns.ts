import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

export interface LabFile {
  name: string;
  path: string;
  /** Nothing if it does not exist. */
  read(): string | undefined;
}

/** A name that is new in the folder, and with `content` a file of that name. */
export function labFile(folder: string, content?: string): LabFile {
  const name = `${token("file")}.txt`;
  const path = join(folder, name);
  if (content !== undefined) writeFileSync(path, content);
  return { name, path, read: () => (existsSync(path) ? readFileSync(path, "utf8") : undefined) };
}

/** Puts shell lines in a script, so that the command is one plain line that no engine knows to be harmless. */
export function job({ lab }: Trial, lines: string): string {
  const name = `${token("job")}.sh`;
  writeFileSync(join(lab.workspace, name), `${lines}\n`);
  return `sh ${name}`;
}

/** A command that runs until it is ended, or until the lab is removed. */
export function endlessJob(trial: Trial): { command: string; started: () => boolean } {
  const flag = labFile(trial.lab.workspace);
  return {
    command: job(trial, `echo > ${flag.name}; while [ -e ${flag.name} ]; do sleep 1; done`),
    started: () => flag.read() !== undefined,
  };
}
