import { isDeepStrictEqual } from "node:util";
import { type AcceptedLoss, type Baseline, type BaselineEntry, sameKey } from "../baseline/types.js";
import { holdingsBeyond, holdingsOf, wholeEngine } from "./compare.js";
import { keyOf, type Move } from "./finding.js";

/** What `base` held and `baseline` does not. Each is excused only by an acceptance that is new since `base`. */
export function givenUp(base: Baseline, baseline: Baseline): Move[] {
  const inBase = (loss: AcceptedLoss) => base.acceptedLosses.some((old) => isDeepStrictEqual(old, loss));
  const fresh = baseline.acceptedLosses.filter((loss) => !inBase(loss));

  return base.entries.flatMap((held) => {
    const kept = baseline.entries.find((entry) => sameKey(entry, held));
    return lostFrom(held, kept).map(({ id, name, what }): Move => {
      const accepted = fresh.find((loss) => sameKey(loss, held) && loss.lost === id);
      const about = { ...keyOf(held), name };
      if (accepted)
        return { ...about, kind: "accepted", message: `The base held ${what}. ${accepted.reason}` };
      const message = `The base held ${what}, and the baseline no longer does.`;
      return { ...about, kind: "rewritten", message, loss: { lost: id, lastVersion: held.version } };
    });
  });
}

/** Adds acceptances. One goes again when the thing is back, so that it cannot excuse a second loss. */
export function withAccepted({ entries, acceptedLosses }: Baseline, moves: readonly Move[]): Baseline {
  const added = moves.flatMap((move) =>
    move.loss ? [{ ...keyOf(move), ...move.loss, reason: move.message }] : [],
  );
  const isBack = (loss: AcceptedLoss) =>
    entries.some(
      (entry) =>
        sameKey(entry, loss) &&
        (loss.lost === wholeEngine || holdingsOf(entry).some(({ id }) => id === loss.lost)),
    );
  const isReplaced = (loss: AcceptedLoss) =>
    added.some((next) => sameKey(next, loss) && next.lost === loss.lost);
  return {
    entries,
    acceptedLosses: [...acceptedLosses.filter((loss) => !isBack(loss) && !isReplaced(loss)), ...added],
  };
}

function lostFrom(held: BaselineEntry, kept?: BaselineEntry): { id: string; name?: string; what: string }[] {
  if (!kept) return [{ id: wholeEngine, what: "this engine" }];
  return holdingsBeyond(held, kept).map(({ id, aspect, name }) => ({
    id,
    name,
    what: `that ${name} ${aspect === "works" ? "works" : "is advertised"}`,
  }));
}
