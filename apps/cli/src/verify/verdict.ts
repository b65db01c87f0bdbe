import type { RatchetFinding, RatchetResult } from "@rollcall/acp-verify";
import { stdout } from "../output/channel.js";
import { hang, plural } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";

export interface Context {
  file: string;
  /** How many of its engines were judged. */
  judged: number;
  skipped: readonly string[];
  write?: boolean;
}

const toRecord = "To record a gain or a change, run this again with --write, and commit the baseline.";

/** What to do, by the kind of a failing finding. */
const advice: Readonly<Record<string, string>> = {
  lost: "To see why something was lost, run rollcall verify ENGINE --check NAME --transcripts DIR. To give it up, run this again with --write --accept-loss.",
  gained: toRecord,
  changed: toRecord,
  unproven:
    "A measured profile may declare only what works. Remove the capability from it, or turn it off under the engine's capabilities in the config.",
  unchecked:
    "Each engine in the baseline needs a whole report, over the version given by --protocol. Install it, or give its command after --. To leave it out, give --skip ENGINE, and to remove it for good, --drop ENGINE --write --accept-loss.",
  rewritten:
    "Restore what the base held. If the loss is meant, put that on record: run this again with --write --accept-loss.",
};

/** What moved, what to do about it, and a last line that sums up. */
export function verdictLines(result: RatchetResult, context: Context): string[] {
  const { findings } = result;
  const failing = findings.filter((finding) => finding.failing);
  // With --write, a gain fails only because something else stands in the way.
  const steps = new Set(failing.flatMap(({ kind }) => advice[kind] ?? []));
  if (context.write) steps.delete(toRecord);
  const blocks = [
    findings.flatMap(findingLines),
    ...[...steps].map((step) => hang("", step, stdout.columns)),
    hang("", summary(result, failing.length, context), stdout.columns),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

function findingLines({ kind, engine, protocolVersion, message, failing }: RatchetFinding): string[] {
  const { red, dim } = stdout.style;
  const lead = (failing ? red : dim)(`${failing ? "✗" : "·"} ${kind.padEnd(9)} `);
  const over = protocolVersion === 1 ? "" : ` (v${protocolVersion})`;
  return hang(lead, `${plainLine(engine)}${over}: ${plain(message).trim()}`, stdout.columns);
}

function summary({ passed, recorded }: RatchetResult, failures: number, context: Context): string {
  const { file, judged, skipped, write } = context;
  const sentences = [
    !passed && `The ratchet fails, with ${plural(failures, "finding")}.`,
    recorded && `Recorded ${plural(judged, "engine")} in ${file}.`,
    write && !recorded && `${file} was not written.`,
    passed && !recorded && `The ratchet holds for ${plural(judged, "engine")} in ${file}.`,
    skipped.length > 0 && `Left out: ${skipped.join(", ")}.`,
  ];
  return plainLine(sentences.filter(Boolean).join(" "));
}
