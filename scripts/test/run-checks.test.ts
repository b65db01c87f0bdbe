import { expect, onTestFinished, test, vi } from "vitest";
import { runChecks } from "../workspace/run-checks.js";

const checks = {
  good: () => [],
  bad: () => ["a fault"],
  throws: () => Promise.reject(new Error("no build")),
};

test.each([
  [["good"], 0, "ok"],
  [["good", "bad"], 1, "a fault"],
  [["throws"], 1, "no build"],
  [[], 1, "FAILED bad"],
  [["god"], 2, "No check matches god"],
])("the checks %j exit with %i", async (filters, exitCode, printed) => {
  const lines: string[] = [];
  for (const stream of ["log", "error"] as const)
    vi.spyOn(console, stream).mockImplementation((line) => lines.push(line));
  onTestFinished(() => void vi.restoreAllMocks());
  expect(await runChecks(checks, filters)).toBe(exitCode);
  expect(lines.join("\n")).toContain(printed);
});
