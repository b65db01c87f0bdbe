import type { Open } from "./open.js";

export interface QuestionOption {
  id: string;
  label: string;
  description?: string;
  /** In a plan review: this option lets the agent go ahead. */
  approves?: boolean;
}

export interface Question {
  id: string;
  text: string;
  options: readonly QuestionOption[];
  multiple?: boolean;
  /** Any text is an answer, beside the options. */
  freeText?: boolean;
  optional?: boolean;
  /** What is sent when the question is left unanswered. */
  default?: readonly string[];
  /** An answer outside these is refused. With `type`, the answer is a number. */
  limits?: {
    type?: "number" | "integer";
    minimum?: number;
    maximum?: number;
    minLength?: number;
    maxLength?: number;
    pattern?: string;
    minItems?: number;
    maxItems?: number;
  };
}

/** Something that only a person can answer. A plan review has the plan's text and one question. */
export interface QuestionRequest {
  kind: Open<"question" | "plan">;
  message?: string;
  plan?: string;
  questions: readonly Question[];
  toolCallId?: string;
  /** It is a form, whose answers a person should be able to review before they are sent. */
  isForm?: boolean;
}

/** By question id: the ids of the chosen options, or free text. */
export type Answers = Readonly<Record<string, string | readonly string[]>>;

/** Return nothing to decline. The signal fires when the question is withdrawn. */
export type QuestionHandler = (
  request: QuestionRequest,
  context: { signal: AbortSignal },
) => Answers | undefined | Promise<Answers | undefined>;
