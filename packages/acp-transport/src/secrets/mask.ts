export type Mask = (text: string) => string;

export const MASKED = "***";

/** Gives a function that hides each secret, as it is and as JSON or a URL would spell it. */
export function createMask(secrets: Iterable<string>): Mask {
  const spellings = new Set([...secrets].flatMap(spell).filter((spelling) => spelling !== ""));
  // Longest first, or a secret that contains another would be left half visible.
  const ordered = [...spellings].sort((a, b) => b.length - a.length);
  return (text) => ordered.reduce((masked, spelling) => masked.replaceAll(spelling, MASKED), text);
}

function spell(secret: string): string[] {
  const inUrl = new URLSearchParams({ "": secret }).toString().slice(1);
  return [secret, secret.trim(), JSON.stringify(secret).slice(1, -1), inUrl];
}
