import pMap from "p-map";

/** Gives what is wrong, one entry for each fault. Throwing counts as one. */
export type Check = () => string[] | Promise<string[]>;

/** Runs the checks whose names hold one of `filters`, or all of them. Resolves with the exit code. */
export async function runChecks(checks: Record<string, Check>, filters: readonly string[]): Promise<number> {
  const names = Object.keys(checks);
  const unknown = filters.find((filter) => !names.some((name) => name.includes(filter)));
  if (unknown !== undefined) {
    console.error(`No check matches ${unknown}. There are: ${names.join(", ")}`);
    return 2;
  }
  const chosen = Object.entries(checks).filter(
    ([name]) => filters.length === 0 || filters.some((filter) => name.includes(filter)),
  );
  const passed = await pMap(chosen, ([name, check]) => runCheck(name, check), { concurrency: 3 });
  return passed.every(Boolean) ? 0 : 1;
}

async function runCheck(name: string, check: Check): Promise<boolean> {
  const started = performance.now();
  const faults = await Promise.resolve()
    .then(check)
    .catch((error: unknown) => [error instanceof Error ? error.message : String(error)]);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`${faults.length === 0 ? "ok    " : "FAILED"} ${name} (${seconds} s)`);
  for (const fault of faults) console.log(fault.replace(/^/gm, "  "));
  return faults.length === 0;
}
