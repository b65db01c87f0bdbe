import { existsSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { findMembers } from "../src/tree/members.js";
import { listFromPs, listFromPsSync, parsePs } from "../src/tree/process-table.js";
import type { ProcessEntry } from "../src/tree/types.js";

function entry(pid: number, fields: Partial<ProcessEntry> = {}): ProcessEntry {
  return { pid, parent: 1, session: pid, started: 100, hasMarker: () => false, ...fields };
}

function membersOf(table: ProcessEntry[], known: [number, number][] = []): number[] {
  return findMembers(table, { marker: "m", known: new Map(known), root: undefined }).map(({ pid }) => pid);
}

describe("picking a tree out of the process table", () => {
  it("spares a process that has been given a member's pid, and its family", () => {
    expect(membersOf([entry(10), entry(11, { parent: 10, session: 10 })], [[10, 50]])).toEqual([]);
  });

  it("spares a session that has a member's number and no member in it", () => {
    expect(membersOf([entry(11, { session: 10 })], [[10, 50]])).toEqual([]);
  });

  it("takes a dead member's session for as long as a member is in it", () => {
    const table = [entry(11, { session: 10 }), entry(12, { session: 10 })];
    expect(
      membersOf(table, [
        [10, 50],
        [11, 100],
      ]),
    ).toEqual([11, 12]);
  });

  it("takes a marked process in a stranger's session with its children, and not its neighbours", () => {
    const marked = entry(11, { session: 5, hasMarker: () => true });
    const table = [entry(5), entry(12, { session: 5 }), marked, entry(13, { parent: 11, session: 5 })];
    expect(membersOf(table)).toEqual([11, 13]);
  });
});

describe("ps", () => {
  it("is read without its header and its zombies", () => {
    const [row, ...others] = parsePs(
      [
        "  PID  PPID  PGID STAT STARTED                      COMMAND",
        "  501     1   500 Ss   Tue Mar  3 09:05:07 2026     node agent.js TREE=7-a-1.",
        "  502   501   500 Z    Tue Mar  3 09:05:08 2026     <defunct>",
      ].join("\n"),
    );
    expect(row).toMatchObject({ pid: 501, parent: 1, session: 500, started: Date.UTC(2026, 2, 3, 9, 5, 7) });
    expect([row?.hasMarker("7-a-1."), row?.hasMarker("7-a-2."), others]).toEqual([true, false, []]);
  });

  it("lists this process", async ({ skip }) => {
    skip(!existsSync("/bin/ps"), "needs /bin/ps");
    for (const table of [await listFromPs(), listFromPsSync()]) {
      const self = table.find(({ pid }) => pid === process.pid);
      expect(self?.parent).toBe(process.ppid);
      expect(self?.started).toBeGreaterThan(0);
    }
  });
});
