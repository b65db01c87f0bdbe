import type { Dialect } from "../types/dialect.js";

const mostNames = 12;

/** Adds to a failure's hint the withheld variables that the profile suspects, or that the agent itself named. */
export function addWithheldHint(
  hint: string | undefined,
  failure: { code: string; text: string },
  { mayNeedVariable = () => failure.code === "auth-required" }: Dialect,
  withheld: readonly string[],
): string | undefined {
  const words = new Set(failure.text.match(/\w+/g));
  const suspects = withheld.filter(
    (name) => name !== "ROLLCALL_API_KEY" && (words.has(name) || mayNeedVariable(name)),
  );
  if (suspects.length === 0) return hint;
  const more = suspects.length > mostNames ? ` and ${suspects.length - mostNames} more` : "";
  const names = `${suspects.slice(0, mostNames).join(", ")}${more}`;
  const sentence = `These variables look like credentials and were withheld; pass one with --env NAME if it is needed: ${names}.`;
  return hint ? `${hint}\n${sentence}` : sentence;
}
