import { afterEach, expect, test, vi } from "vitest";
import { ensureCheckExists, runCheck } from "../../src/check/run-check.js";

const cwd = import.meta.dirname;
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

test.for([
  "cd sub && true",
  "./not-written-yet.sh",
  "bin/not-written-yet --help",
  "if true; then :; fi",
  "f () { :; }; f",
  "missing || true",
  "PATH=$PWD/tools missing",
  "true install && missing",
  "mkdir .venv && .venv/bin/python -m pytest",
  '"$RUNNER" test',
])("%s may come to work, and is not refused", async (line) => {
  await expect(ensureCheckExists(line, "--until", { cwd })).resolves.toBeUndefined();
});

test.for([
  [" ", "--until is empty"],
  ["missing --all", "the command missing was not found"],
  ["CI=1 missing", "the command missing was not found"],
  ["true && 'miss ing'", "the command miss ing was not found"],
  [".nope/bin/python -m pytest", "the command .nope/bin/python was not found"],
  ["cd api && node_modules/.bin/vitest | cat", "node_modules/.bin/vitest was not found"],
  [". .nope/bin/activate && pytest", ".nope/bin/activate was not found"],
  ["/opt/nope/check", "/opt/nope/check was not found"],
  ["./gradlew test", "./gradlew was not found"],
  ["./run-check.test.ts", "is not executable"],
  ["echo 'open", /cannot run: .*(?:Unterminated|unexpected EOF)/],
] as const)("%s is refused", async ([line, message]) => {
  await expect(ensureCheckExists(line, "--until", { cwd })).rejects.toThrow(message);
});
