import type { Recipe, ToolUse } from "@rollcall/engine-profiles/recipes";
import { messageOf } from "@rollcall/helpers";
import type { Trial } from "../trial/trial.js";

export interface Check {
  /** What a pass means, in one sentence for the reader of a report. */
  about: string;
  /** `model`: the agent must be pointed at the scripted one. Beyond that, `tools` and `shell` need a recipe. */
  needs?: "model" | "tools" | "shell";
  /** Resolves with the evidence that it works, or rejects with the reason why not. */
  run(trial: Trial): Promise<string>;
}

/** By name, in the order in which they run. */
export type Checks = Readonly<Record<string, Check>>;

/** Ends a check early. Any other error counts as `failed`. */
export class Finding extends Error {
  readonly kind: "failed" | "absent" | "untested";

  constructor(kind: Finding["kind"], evidence: string) {
    super(evidence);
    this.kind = kind;
  }
}

export function ensure(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Finding("failed", otherwise);
}

export function toolsOf({ recipe }: Trial): Recipe["tools"] {
  if (!recipe) throw new Finding("untested", "There is no recipe with this agent's tool names.");
  return recipe.tools;
}

/** For a check that can do without the tool, which a recipe may lack. */
export function toolIfAny(trial: Trial, use: (tools: Recipe["tools"]) => ToolUse): ToolUse | undefined {
  try {
    return use(toolsOf(trial));
  } catch (error) {
    if (error instanceof Finding) return undefined;
    throw error;
  }
}

/** What to add to the evidence, if the engine's profile records this limit. */
export function knownLimit({ lab }: Trial, id: string): string | undefined {
  const limit = lab.profile.limits?.find((entry) => entry.id === id);
  return limit && ` Known limit: ${limit.text}`;
}

/** Like `ensure`, but a limit in the profile excuses it. Gives what to add to the evidence. */
export function ensureUnless(trial: Trial, limit: string, condition: unknown, otherwise: string): string {
  if (condition) return "";
  const note = knownLimit(trial, limit);
  ensure(note, otherwise);
  return note;
}

export function quote(text: string): string {
  return JSON.stringify(shorten(text, 200));
}

export function reasonOf(error: unknown): string {
  if (error instanceof Finding) return error.message;
  return shorten(messageOf(error), 300);
}

function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
