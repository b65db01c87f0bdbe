import { defineEngine } from "@rollcall/engine-profiles";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  type Baseline,
  type CheckStatus,
  type EngineReport,
  type RatchetOptions,
  ratchet,
} from "../src/index.js";
import { missing, report } from "./reports.js";

const usual = { text: "verified", fork: "verified", promptImage: "unadvertised", list: "absent" } as const;
const a = (cells: Record<string, CheckStatus> = {}, more?: Partial<EngineReport>) =>
  report("a", { ...usual, ...cells }, more);
const b = report("b", usual);

function record(reports: EngineReport[], options: Partial<RatchetOptions> = {}): Baseline {
  const { recorded, findings } = ratchet({ reports, record: true, ...options });
  if (!recorded) throw new Error(JSON.stringify(findings));
  return recorded;
}

const baseline = record([a(), b]);

function failures(options: RatchetOptions): string[] {
  const { passed, findings } = ratchet({ baseline, ...options });
  const failing = findings.filter((finding) => finding.failing);
  expect(passed).toBe(failing.length === 0);
  return failing.map(({ kind, engine, message }) => `${kind} ${engine}: ${message}`);
}

it("passes when nothing has moved but a version, which it mentions", () => {
  expect(ratchet({ baseline, reports: [a({}, { version: "2.0.0" }), b] })).toMatchObject({
    passed: true,
    findings: [{ kind: "version", message: "The version was 1.0.0, and is 2.0.0." }],
  });
});

it.for<[Record<string, CheckStatus>, string]>([
  [{ fork: "broken" }, "lost a: fork was verified, and is broken. Saw fork of a."],
  [{ text: "untested" }, "lost a: text was verified, and is untested. Saw text of a."],
  [{ promptImage: "absent" }, "lost a: promptImage was unadvertised, and is absent. Saw promptImage of a."],
  [{ fork: "unadvertised" }, "lost a: fork is no longer advertised."],
  [{ promptImage: "verified" }, "gained a: promptImage is now advertised."],
  [{ list: "unadvertised" }, "gained a: list was absent, and is unadvertised. Saw list of a."],
  [{ list: "untested" }, "changed a: list was absent, and is untested. Saw list of a."],
])("fails on %o, and records it only if it is no loss or an accepted one", ([cells, message]) => {
  const reports = [a(cells), b];
  expect(failures({ reports })).toEqual([message]);
  expect(ratchet({ baseline, reports, record: true }).recorded === undefined).toBe(
    message.startsWith("lost"),
  );
  expect(failures({ reports, baseline: record(reports, { baseline, acceptLoss: true }) })).toEqual([]);
});

it("fails on an engine that is new, until it is recorded", () => {
  expect(failures({ reports: [a(), b, report("c", usual)] })).toEqual([
    "gained c: It is new to the baseline, and passes 3 of 4 checks.",
  ]);
});

it.for<[string, EngineReport[], RegExp]>([
  ["cannot be reached", [{ ...missing, engine: "a" }], /not on PATH/],
  ["has no report", [], /no report/],
  ["spoke another version", [a({}, { protocolVersion: 2 })], /spoke v2/],
  ["ran only some checks", [report("a", { text: "verified" })], /lacks 3 of the checks/],
])("fails on an engine that %s, unless it is left out by name", ([, ofA, why]) => {
  const reports = [...ofA, b];
  expect(failures({ reports })).toEqual([expect.stringMatching(why)]);
  expect(ratchet({ baseline, reports, record: true, acceptLoss: true }).recorded).toBeUndefined();
  expect(failures({ reports, skip: ["a"] })).toEqual([]);
  expect(failures({ reports, only: ["b"] })).toEqual([]);
  expect(record(reports, { baseline, skip: ["a"] })).toEqual(baseline);
});

it("refuses to pass with nothing to hold", () => {
  expect(() => ratchet({ baseline, reports: [], skip: ["a", "b"] })).toThrow("no engine to hold");
  expect(() => ratchet({ baseline, reports: [a(), b], protocolVersion: 2 })).toThrow(
    "no engine to hold over v2",
  );
});

it("holds each version of the protocol apart, and leaves out a newcomer that falls back", () => {
  const overV2 = a({ fork: "absent" }, { protocolVersion: 2 });
  const both = record([overV2, b], { baseline, protocolVersion: 2 });
  expect(both.entries.map(({ engine, protocolVersion }) => engine + protocolVersion)).toEqual([
    "a1",
    "b1",
    "a2",
  ]);
  expect(failures({ baseline: both, reports: [a(), b] })).toEqual([]);
  expect(failures({ baseline: both, reports: [a()], protocolVersion: 2 })).toEqual([
    expect.stringContaining("spoke v1"),
  ]);
});

describe("a profile's declaration", () => {
  const declaring = (capabilities: object, source: "measured" | "documented" = "measured") => ({
    reports: [a(), b],
    profiles: [defineEngine({ id: "a", command: "a", source, capabilities })],
  });

  it("must be borne out if it is measured, and no recording excuses it", () => {
    expect(failures(declaring({ fork: true, promptImage: true, list: false }))).toEqual([]);
    expect(failures(declaring({ list: true }, "documented"))).toEqual([]);
    expect(failures({ ...declaring({ list: true }), record: true, acceptLoss: true })).toEqual([
      "unproven a: Its profile declares list, which is absent. Saw list of a.",
    ]);
  });

  it("counts what it records as unadvertised, for the versions that it names", () => {
    expect(failures(declaring({ unadvertised: [{ capability: "list", from: "0.9" }] }))).toHaveLength(1);
    expect(failures(declaring({ unadvertised: [{ capability: "list", from: "1.1" }] }))).toEqual([]);
  });
});

describe("against a base", () => {
  const base = baseline;
  const reports = [a({ fork: "broken" }), b];
  const accepted = record(reports, { baseline, acceptLoss: true });
  const rewritten = record(reports);
  const caught = ["rewritten a: The base held that fork works, and the baseline no longer does."];

  it("passes an accepted loss, and shows it", () => {
    expect(accepted.acceptedLosses).toMatchObject([
      { engine: "a", lost: "works:fork", lastVersion: "1.0.0" },
    ]);
    expect(ratchet({ reports, baseline: accepted, base })).toMatchObject({
      passed: true,
      findings: [{ kind: "accepted", name: "fork" }],
    });
  });

  it("fails a rewrite, also of an engine that is left out, until the loss is accepted", () => {
    expect(failures({ reports, baseline: rewritten })).toEqual([]);
    expect(failures({ reports, baseline: rewritten, base })).toEqual(caught);
    expect(failures({ reports, baseline: rewritten, base, skip: ["a"], record: true })).toEqual(caught);
    expect(
      failures({ reports, baseline: record(reports, { baseline: rewritten, base, acceptLoss: true }), base }),
    ).toEqual([]);
  });

  it("lets no old acceptance excuse a second loss", () => {
    expect(record([a(), b], { baseline: accepted }).acceptedLosses).toEqual([]);
    expect(failures({ reports, baseline: accepted, base: { ...accepted, entries: base.entries } })).toEqual(
      caught,
    );
  });

  it("tells an engine that was dropped from one that vanished", () => {
    expect(failures({ reports: [b], baseline: record([b]), base })).toEqual([
      expect.stringContaining("held this engine"),
    ]);
    expect(failures({ reports: [b], drop: ["a"], record: true })).toEqual([
      "lost a: It was dropped by name.",
    ]);
    const dropped = record([b], { baseline, drop: ["a"], acceptLoss: true });
    expect(failures({ reports: [b], baseline: dropped, base })).toEqual([]);
    expect(() => ratchet({ baseline, reports, drop: ["z"] })).toThrow('no "z"');
  });

  it("passes the end of any history of accepted recordings against each earlier point", () => {
    const status = fc.constantFrom<CheckStatus>("verified", "unadvertised", "broken", "absent", "untested");
    const states = fc.array(fc.record({ fork: status, list: status }), { minLength: 1, maxLength: 6 });
    const property = fc.property(states, (history) => {
      const points = [baseline];
      for (const cells of history)
        points.push(record([a(cells), b], { baseline: points.at(-1), acceptLoss: true }));
      const now = { reports: [a(history.at(-1)), b], baseline: points.at(-1) };
      for (const point of points) expect(failures({ ...now, base: point })).toEqual([]);
    });
    fc.assert(property, { seed: 1 });
  });
});
