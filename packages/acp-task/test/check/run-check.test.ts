import { afterEach, expect, test, vi } from "vitest";
import { ensureCheckExists, runCheck } from "../../src/check/run-check.js";

const cwd = process.cwd();
afterEach(() => vi.unstubAllEnvs());

test("a check that hangs is ended, with what it started", async () => {
  const { passed, output } = await runCheck("sleep 600 & echo $!; wait", { cwd, timeoutMs: 500 });
  expect(passed).toBe(false);
  expect(output).toContain("did not finish within 0.5 s");
  await vi.waitFor(() => expect(() => process.kill(Number.parseInt(output, 10), 0)).toThrow("ESRCH"), 10_000);
});

test("neither stdin nor a background process holds a check open", async () => {
  expect(await runCheck("cat; sleep 600 & echo done", { cwd })).toEqual({
    passed: true,
    output: "done",
    exitCode: 0,
  });
});

test("of a flood, the start and the end are kept", async () => {
  const { output } = await runCheck("echo first; yes | head -c 5000000; echo last; exit 1", { cwd });
  expect(output).toMatch(/^first\n.*is left out.*last$/s);
  expect(output.length).toBeLessThan(17_000);
  expect((await runCheck("yes", { cwd, maxOutputMebibytes: 1 })).output).toContain("more than 1 MiB");
});

test("a check inherits no credential, and its output shows none", async () => {
  vi.stubEnv("DEPLOY_TOKEN", "a-long-secret-value-123");
  const { output } = await runCheck('echo "[$DEPLOY_TOKEN]" a-long-secret-value-123', { cwd });
  expect(output).toBe("[] ***");
});

test("only a command that cannot appear later is refused", async () => {
  for (const line of [
    "cd sub && make",
    "CI=1 missing",
    "./not-written-yet.sh",
    "if true; then :; fi",
    "f () { :; }; f",
  ]) {
    await ensureCheckExists(line, "--until", { cwd });
  }
  await expect(ensureCheckExists(" ", "--until", { cwd })).rejects.toThrow("--until is empty");
});
