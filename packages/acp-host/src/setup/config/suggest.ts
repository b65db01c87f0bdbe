import { closestMatch } from "leven";

/** A hint for a name that is not among the known ones: the nearest, else all of them. */
export function suggest(name: string, known: readonly string[]): string {
  const folded = known.map((candidate) => candidate.toLowerCase());
  const nearest = closestMatch(name.toLowerCase(), folded, { maxDistance: name.length > 3 ? 2 : 1 });
  return nearest === undefined
    ? `Use one of: ${known.join(", ")}.`
    : `Did you mean "${known[folded.indexOf(nearest)]}"?`;
}
