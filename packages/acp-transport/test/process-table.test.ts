import { afterAll, expect, it, vi } from "vitest";
import { launchChild } from "./children.js";

const reads = vi.hoisted(() => ({ total: 0, thisTurn: 0, mostInOneTurn: 0 }));

// A busy machine: a thousand more processes, each of which takes a tenth of a millisecond to read.
afterAll(() => vi.doUnmock("node:fs"));
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  const strangers = Array.from({ length: 1000 }, (_, index) => String(5_000_000 + index));
  return {
    ...fs,
    readdirSync: (path: string) => [...fs.readdirSync(path), ...strangers],
    readFileSync(path: string, encoding: "utf8") {
      if (!/^\/proc\/5\d{6}\//.test(path)) return fs.readFileSync(path, encoding);
      if (reads.thisTurn++ === 0) setImmediate(() => (reads.thisTurn = 0));
      reads.total++;
      reads.mostInOneTurn = Math.max(reads.mostInOneTurn, reads.thisTurn);
      for (const end = performance.now() + 0.1; performance.now() < end; );
      return fs.readFileSync("/proc/1/stat", encoding);
    },
  };
});

it("lets the event loop turn while it reads the process table for a child that ends", async ({ skip }) => {
  skip(process.platform !== "linux", "needs /proc");
  await (await launchChild()).shutdown();
  expect(reads.total).toBeGreaterThanOrEqual(1000);
  expect(reads.mostInOneTurn).toBeLessThan(200);
});
