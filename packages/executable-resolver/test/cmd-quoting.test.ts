import fc from "fast-check";
import { expect, test } from "vitest";
import { expandVariables, parseSpecials, splitArguments } from "./models/cmd.js";
import { cmdExe, failureOf, onWindows } from "./models/disk.js";

const file = "C:\\Program Files (x86)\\a&b %PATH%\\agent.cmd";
const variables = { CD: "C:\\work", PATH: "expanded", "PATH^": "expanded", A: "expanded" };
const launch = (args: string[]) => onWindows({ [file]: "@echo off" }, { command: file, args });

/** What a program receives after `forwards` batch files have each passed `%*` on. */
function received(args: string[], forwards: number, rules: Parameters<typeof splitArguments>[1]): string[] {
  let line = parseSpecials(expandVariables(launch(args).args.at(-1)?.slice(1, -1) ?? "", variables));
  expect(line.slice(0, file.length + 2)).toBe(`"${file}"`);
  line = line.slice(file.length + 2);
  for (let pass = 0; pass < forwards; pass++) line = parseSpecials(line);
  return splitArguments(line, rules);
}

const pieces = ["%PATH%", "%cd:~,%", "%%", '""', "\\\\", "😀", ...'aA1 \t"\\%^&|<>()!,;=~:*é'.split("")];
const argumentLists = (units: string[]) =>
  fc.array(fc.string({ unit: fc.constantFrom(...units), maxLength: 10 }), { maxLength: 5 });

test("a batch file runs through cmd.exe with one verbatim line", () => {
  expect(onWindows({ "C:\\npm\\agent.bat": "" }, { args: ["--acp", "a b", ""] })).toMatchObject({
    command: cmdExe,
    args: ["/d", "/q", "/e:on", "/v:off", "/s", "/c", '""C:\\npm\\agent.bat" --acp "a b" """'],
    windowsVerbatimArguments: true,
  });
});

test("any argument survives, however often it is forwarded", () => {
  fc.assert(
    fc.property(argumentLists(pieces), fc.nat(3), (args, forwards) => {
      expect(received(args, forwards, "C runtime")).toEqual(args);
    }),
    { seed: 1, numRuns: 2000, examples: [[["a b", "a&b", "%PATH%", 'q"r|s', "dir\\", ""], 1]] },
  );
});

test("arguments without a quote also survive CommandLineToArgvW", () => {
  fc.assert(
    fc.property(argumentLists(pieces.filter((piece) => !piece.includes('"'))), (args) => {
      expect(received(args, 1, "CommandLineToArgvW")).toEqual(args);
    }),
    { seed: 2, numRuns: 500 },
  );
});

test("the model catches naive quoting", () => {
  expect(() => parseSpecials('"q\\"r|s"')).toThrow("syntax");
  expect(expandVariables('"%PATH%"', variables)).toBe('"expanded"');
  expect(splitArguments('"dir\\" next', "C runtime")).toEqual(['dir" next']);
});

test.each(["a\nb", "a\rb", "a\0b", "x".repeat(8191)])(
  "refuses what cmd.exe cannot carry (%#)",
  (argument) => {
    expect(failureOf(() => launch(["ok", argument])).code).toBe("unsafe-argument");
  },
);

test.each(["cmd.exe", "C:\\tools\\pwsh.exe", "C:\\gone\\cmd.exe"])(
  "passes over a ComSpec of %s",
  (ComSpec) => {
    const files = { [file]: "", "C:\\tools\\pwsh.exe": "", "C:\\work\\cmd.exe": "" };
    expect(onWindows(files, { command: file, env: { ComSpec } }).command).toBe(cmdExe);
  },
);

test("names cmd.exe when it is missing", () => {
  const error = failureOf(() => onWindows({ [file]: "" }, { command: file, env: { SystemRoot: "D:\\Win" } }));
  expect(error).toMatchObject({ code: "missing-interpreter", searched: ["D:\\Win\\System32"] });
});
