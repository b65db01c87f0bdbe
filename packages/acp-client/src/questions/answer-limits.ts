import type { Question } from "../types/questions.js";

const patternLimitMs = 250;

/** The pattern is the agent's, and could take for ever. One that cannot be run holds nothing back. */
function matches(pattern: string, text: string): boolean {
  try {
    const { runInNewContext } = process.getBuiltinModule("node:vm");
    return runInNewContext(
      'new RegExp(pattern, "u").test(text)',
      { pattern, text },
      { timeout: patternLimitMs },
    );
  } catch {
    return true;
  }
}

function outOfRange(what: string, value: number, least = -Infinity, most = Infinity): string | undefined {
  if (value < least) return `${what} must be at least ${least}`;
  return value > most ? `${what} must be at most ${most}` : undefined;
}

/** Says how these answers break the question's limits, if they do. */
export function findBrokenLimit(
  { limits, multiple }: Question,
  answers: readonly string[],
): string | undefined {
  const [answer] = answers;
  if (!limits || answer === undefined) return undefined;
  if (multiple) return outOfRange("the number of choices", answers.length, limits.minItems, limits.maxItems);
  if (limits.type) {
    const number = answer.trim() === "" ? Number.NaN : Number(answer);
    if (!Number.isFinite(number)) return "it takes a number";
    if (limits.type === "integer" && !Number.isInteger(number)) return "it takes a whole number";
    return outOfRange("the number", number, limits.minimum, limits.maximum);
  }
  if (limits.pattern !== undefined && !matches(limits.pattern, answer))
    return `it must match ${limits.pattern}`;
  return outOfRange("its length", Array.from(answer).length, limits.minLength, limits.maxLength);
}
