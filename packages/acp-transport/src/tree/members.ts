import type { ProcessEntry } from "./types.js";

interface Evidence {
  marker: string;
  /** The start time of each process that was ever found, by pid. */
  known: ReadonlyMap<number, number>;
  /** The root's pid, for as long as it cannot have been given to another process. */
  root: number | undefined;
}

/** Picks a tree out of the process table. A number alone proves nothing, since pids are reused. */
export function findMembers(
  table: readonly ProcessEntry[],
  { marker, known, root }: Evidence,
): ProcessEntry[] {
  const members = new Set(
    table.filter(
      (entry) => entry.session === root || known.get(entry.pid) === entry.started || entry.hasMarker(marker),
    ),
  );
  // A set's iterator also visits what is added on the way.
  for (const { pid, session } of members) {
    // A marked process may sit in a stranger's session, if an editor or a service started it for the agent.
    const founder = table.find((entry) => entry.pid === session);
    const ownsSession = founder ? members.has(founder) : known.has(session);
    for (const entry of table) {
      if (entry.parent === pid || (ownsSession && entry.session === session)) members.add(entry);
    }
  }
  return [...members];
}
