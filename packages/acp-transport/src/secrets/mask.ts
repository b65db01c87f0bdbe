export type Mask = (text: string) => string;

export const MASKED = "***";

/** A placeholder key such as `x` is hidden where it stands alone, and not inside every word that has an x. */
const SHORT_WORD = /^[A-Za-z\d]{1,4}$/;

/** Gives a function that hides each secret, as it is and as JSON or a URL would spell it. */
export function createMask(secrets: Iterable<string>): Mask {
  const spellings = new Set([...secrets].flatMap(spell).filter((spelling) => spelling !== ""));
  // Longest first, or a secret that contains another would be left half visible.
  const patterns = [...spellings]
    .sort((a, b) => b.length - a.length)
    .map((spelling) => (SHORT_WORD.test(spelling) ? new RegExp(`\\b${spelling}\\b`, "g") : spelling));
  return (text) => patterns.reduce<string>((masked, pattern) => masked.replaceAll(pattern, MASKED), text);
}

function spell(secret: string): string[] {
  const inUrl = new URLSearchParams({ "": secret }).toString().slice(1);
  return [secret, secret.trim(), JSON.stringify(secret).slice(1, -1), inUrl];
}
