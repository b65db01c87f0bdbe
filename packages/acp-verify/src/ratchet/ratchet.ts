import { keyOf, type Move } from "./finding.js";
import { givenUp, withAccepted } from "./history.js";
import type { RatchetOptions, RatchetResult } from "./options.js";
import { survey } from "./survey.js";

const remarks = ["version", "accepted"];

/** Holds reports to a baseline. It reads and writes nothing. */
export function ratchet(options: RatchetOptions): RatchetResult {
  const { baseline = { entries: [], acceptedLosses: [] }, base, record, acceptLoss } = options;
  const { moves, entries } = survey(options);

  if (record) {
    const next = withAccepted({ ...baseline, entries }, moves);
    const past = (base ? givenUp(base, next) : []).filter(({ kind }) => kind === "rewritten");
    const all = [...moves, ...past];
    if (!all.some(({ kind, loss }) => kind === "unchecked" || (loss && !acceptLoss))) {
      // No baseline mends a profile, so that alone still fails.
      return { ...verdict(all, ({ kind }) => kind === "unproven"), recorded: withAccepted(next, past) };
    }
  }
  return verdict([...moves, ...(base ? givenUp(base, baseline) : [])], ({ kind }) => !remarks.includes(kind));
}

function verdict(moves: readonly Move[], fails: (move: Move) => boolean): RatchetResult {
  const findings = moves.map((move) => {
    const { kind, name, message } = move;
    return { kind, ...keyOf(move), name, message, failing: fails(move) };
  });
  return { passed: !findings.some(({ failing }) => failing), findings };
}
