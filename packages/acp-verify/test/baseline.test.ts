import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formatBaseline, parseBaseline } from "../src/baseline.js";
import {
  type Baseline,
  type BaselineEntry,
  type CheckStatus,
  readBaseline,
  writeBaseline,
} from "../src/index.js";
import { folder } from "./reports.js";

// Files in this format are in users' repositories, so the fixture never changes.
const text = readFileSync(new URL("fixtures/baseline-format-1.json", import.meta.url), "utf8").replaceAll(
  "\r",
  "",
);
const alpha: BaselineEntry = {
  engine: "alpha",
  protocolVersion: 1,
  version: "2.0.0",
  advertised: ["fork", "list"],
  checks: {
    promptImage: "unadvertised",
    list: "verified",
    fork: "broken",
    promptAudio: "absent",
    noOrphans: "untested",
  },
};
const baseline: Baseline = {
  entries: [
    alpha,
    { engine: "beta", protocolVersion: 1, advertised: [], checks: {} },
    { ...alpha, protocolVersion: 2, advertised: [], checks: { text: "verified" } },
  ],
  acceptedLosses: [
    {
      engine: "alpha",
      protocolVersion: 1,
      lost: "works:fork",
      lastVersion: "1.0.0",
      reason: "fork was verified, and is broken.",
    },
  ],
};

function fileOf(content: string | Buffer): string {
  const file = join(folder(), "baseline.json");
  writeFileSync(file, content);
  return file;
}

it("reads format 1, and writes it byte for byte from any order", async () => {
  expect(await readBaseline(fileOf(text))).toEqual(baseline);
  const file = join(folder(), "new", "baseline.json");
  expect(await readBaseline(file)).toBeUndefined();
  await writeBaseline(file, { ...baseline, entries: baseline.entries.toReversed() });
  expect(readFileSync(file, "utf8")).toBe(text);
  expect(readdirSync(join(file, ".."))).toEqual(["baseline.json"]);
});

it("reads a BOM, CRLF, comments and trailing commas, and changes only the line that moved", async () => {
  const saved = `// Ours\n${text}`
    .replace('"fork": "broken",', '"fork": "broken", // reported upstream')
    .replace('"text": "verified"', '"text": "verified",')
    .replaceAll("\n", "\r\n");
  const file = fileOf(`\ufeff${saved}`);
  expect(await readBaseline(file)).toEqual(baseline);
  const mended = { ...alpha, checks: { ...alpha.checks, fork: "verified" as const } };
  await writeBaseline(file, { ...baseline, entries: baseline.entries.with(0, mended) });
  expect(readFileSync(file, "utf8")).toBe(saved.replace('"broken"', '"verified"'));
});

it("keeps a comment on an accepted loss when another is added", async () => {
  const file = fileOf(text.replace('"lost":', '// Agreed with the vendor.\n"lost":'));
  const another = { engine: "beta", protocolVersion: 1, lost: "works:text", reason: "Gone." };
  const next = { ...baseline, acceptedLosses: [...baseline.acceptedLosses, another] };
  await writeBaseline(file, next);
  expect(readFileSync(file, "utf8")).toContain("// Agreed with the vendor.");
  expect(await readBaseline(file)).toEqual(next);
});

it("amends any baseline into the very text that it would write afresh", () => {
  const name = fc.constantFrom("a", "b", "c", "constructor", 'd "e"');
  const entry = fc.record(
    {
      engine: name,
      protocolVersion: fc.constantFrom(1, 2),
      version: fc.string(),
      advertised: fc.uniqueArray(name),
      checks: fc.dictionary(name, fc.constantFrom<CheckStatus>("verified", "absent")),
    },
    { requiredKeys: ["engine", "protocolVersion", "advertised", "checks"] },
  );
  const any = fc.record({
    entries: fc.uniqueArray(entry, { selector: (one) => one.engine + one.protocolVersion }),
    acceptedLosses: fc.subarray(baseline.acceptedLosses),
  });
  const property = fc.property(any, any, (before, after) => {
    const [earlier, fresh] = [formatBaseline(before), formatBaseline(after)];
    expect(formatBaseline(after, earlier)).toBe(fresh);
    const untidy = earlier.replace(/(?<=["\]}\d])\n(?= *[\]}])/g, ", // last\n");
    expect(formatBaseline(parseBaseline(formatBaseline(after, untidy), "amended"))).toBe(fresh);
  });
  fc.assert(property, { seed: 1 });
});

it.for<[string, string | Buffer, string, RegExp]>([
  ["a newer format", '{ "format": 2, "else": [] }', "baseline-too-new", /is in format 2/],
  ["an empty file", "\n", "invalid-baseline", /:1: the file is empty/],
  ["half a file", text.slice(0, 200), "invalid-baseline", /not valid JSON/],
  [
    "a merge conflict",
    text.replace('    "v2"', '<<<<<<< HEAD\n    "v2"'),
    "invalid-baseline",
    /:24: not valid JSON/,
  ],
  [
    "a key given twice",
    text.replace('"beta"', '"alpha"'),
    "invalid-baseline",
    /:19: protocols.v1.alpha is given twice/,
  ],
  [
    "a wrong status",
    text.replace('"broken"', '"ok"'),
    "invalid-baseline",
    /:12: protocols.v1.alpha.checks.fork: .*"verified"/,
  ],
  ["a misspelt key", text.replace('"version"', '"verison"'), "invalid-baseline", /:5: .*"verison"/],
  ["some other JSON", "[]", "invalid-baseline", /expected object/],
  [
    "Latin-1",
    Buffer.from(`// Agreed with René\n${text}`, "latin1"),
    "invalid-baseline",
    /not saved as UTF-8/,
  ],
  ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le"), "invalid-baseline", /not saved as UTF-8/],
])("refuses %s, and leaves it untouched", async ([, content, code, message]) => {
  const file = fileOf(content);
  await expect(readBaseline(file)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  await expect(writeBaseline(file, baseline)).rejects.toMatchObject({ code });
  expect(readFileSync(file)).toEqual(Buffer.from(content));
});

describe("in a commit", () => {
  async function repository(content: string | Buffer = `\ufeff${text}`): Promise<string> {
    const cwd = folder();
    const git = (...args: string[]) =>
      execa("git", ["-c", "user.name=t", "-c", "user.email=t@t", "-c", "commit.gpgsign=false", ...args], {
        cwd,
      });
    await git("init");
    await git("commit", "--allow-empty", "-m", "none");
    mkdirSync(join(cwd, "ci"));
    writeFileSync(join(cwd, "ci", "[a] b.json"), content);
    await git("add", ".");
    await git("commit", "-m", "one");
    return join(cwd, "ci", "[a] b.json");
  }

  it("is read as it was, and is nothing where the commit lacks it", async () => {
    const file = await repository();
    writeFileSync(file, "rewritten");
    expect(await readBaseline(file, { ref: "HEAD" })).toEqual(baseline);
    expect(await readBaseline(file, { ref: "HEAD^" })).toBeUndefined();
  });

  it("is refused if it was not saved as UTF-8", async () => {
    const file = await repository(Buffer.from(`// caf\xe9\n${text}`, "latin1"));
    await expect(readBaseline(file, { ref: "HEAD" })).rejects.toThrow(":1: the file is not saved as UTF-8");
  });

  it("is an error for a ref that names no commit, or outside a repository", async () => {
    const file = await repository();
    for (const ref of ["no-such-branch", "", "--all", "0".repeat(40)]) {
      await expect(readBaseline(file, { ref })).rejects.toMatchObject({ code: "invalid-ref" });
    }
    await expect(readBaseline(fileOf(text), { ref: "HEAD" })).rejects.toMatchObject({ code: "invalid-ref" });
  });

  it.skipIf(process.platform === "win32")("follows a link, to read and to write (POSIX only)", async () => {
    const link = join(folder(), "link.json");
    symlinkSync(await repository(), link);
    await writeBaseline(link, { entries: [alpha], acceptedLosses: [] });
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(await readBaseline(link, { ref: "HEAD" })).toEqual(baseline);
  });
});
