import { expect, test } from "vitest";
import { resolveExecutable } from "../src/index.js";
import { cmdExe, failureOf, onWindows } from "./models/disk.js";

const shell = true;

test("a line goes to /bin/sh as it is", () => {
  const command = "echo a &&\necho b";
  expect(resolveExecutable({ command, shell, platform: "linux" })).toMatchObject({
    command: "/bin/sh",
    args: ["-c", command],
  });
});

test("a line goes to cmd.exe as it is, but for a line break at its end", () => {
  expect(onWindows({}, { command: 'echo "%A%" && exit 1\r\n', shell })).toMatchObject({
    command: cmdExe,
    args: ["/d", "/q", "/e:on", "/v:off", "/s", "/c", '"echo "%A%" && exit 1"'],
    windowsVerbatimArguments: true,
  });
});

test("an executable is no line, and neither is a command that has arguments", () => {
  const command = "C:\\my tools\\greet.exe";
  expect(onWindows({ [command]: "" }, { command, shell })).toMatchObject({ command, args: [] });
  expect(failureOf(() => onWindows({}, { command: "echo a", args: ["b"], shell })).code).toBe(
    "not-installed",
  );
});

test.each(["cmd.exe", "C:\\tools\\pwsh.exe", undefined])(
  "a ComSpec of %s changes no line's shell",
  (ComSpec) => {
    const files = { "C:\\tools\\pwsh.exe": "", "C:\\work\\cmd.exe": "" };
    expect(onWindows(files, { command: "echo a", shell, env: { ComSpec } }).command).toBe(cmdExe);
  },
);

test.each(["echo a\necho b", `echo ${"x".repeat(8191)}`])(
  "refuses a line that cmd.exe would cut (%#)",
  (command) => {
    expect(failureOf(() => onWindows({}, { command, shell })).code).toBe("unsafe-argument");
  },
);

test.each(["git status", "agent"])("cmd.exe is told not to search the working folder for %s", (command) => {
  const { env } = onWindows({ "C:\\npm\\agent.cmd": "node agent.js" }, { command, shell });
  expect(env).toHaveProperty("NoDefaultCurrentDirectoryInExePath", "1");
});
