import { appendFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { header, lines, rig, turnRecords } from "./rig.js";

const whole = lines(header, ...turnRecords("One", "Answer"));
const fixture = readFileSync(new URL("fixtures/format-1.jsonl", import.meta.url), "utf8");

describe("a stored log", () => {
  it("in format 1 always opens", async () => {
    const { runtime, writeLog } = rig();
    writeLog(fixture);
    await expect(JSON.stringify(await runtime.read("s"), undefined, 2)).toMatchFileSnapshot(
      "fixtures/format-1.read.json",
    );
    await expect(runtime.open("s")).resolves.toMatchObject({ engine: "scripted" });
  });

  it("of several megabytes is read and forked whole", async () => {
    const { runtime, writeLog } = rig();
    const answer = "€".repeat(400_000);
    writeLog(lines(header, ...turnRecords("One", answer), ...turnRecords("Two", answer)));
    await runtime.fork("s", "t", { replay: true });
    const { turns } = await runtime.read("t");
    expect(turns.map(({ entries }) => entries)).toEqual(Array(2).fill([{ type: "text", text: answer }]));
  });

  it("reads the same with a BOM, CRLF and blank lines, also ahead of the header", async () => {
    const { runtime, writeLog } = rig();
    writeLog(fixture);
    const clean = await runtime.read("s");
    writeLog(`\ufeff\r\n \n${fixture.replaceAll("\n", "\r\n\r\n")}`);
    expect(await runtime.read("s")).toEqual(clean);
    await runtime.fork("s", "t", { replay: true });
    expect((await runtime.read("t")).turns).toEqual(clean.turns);
  });

  it.each([
    [
      "a torn last line",
      `${whole}{"type":"prompt","at":"2026-01-01T00:00:00.000Z","text":"${"é".repeat(900)}`,
    ],
    ["zeros from a power cut", `${whole}\0\0\0\0\n`],
    ["no line feed at its end", whole.trimEnd()],
  ])("with %s loses no whole record, and takes more", async (_, content) => {
    const { runtime, writeLog, open, log } = rig({ prompt: [{ say: "More" }] });
    writeLog(content);
    expect((await runtime.read("s")).turnCount).toBe(1);
    await (await open()).prompt("Two").result;
    expect((await runtime.read("s")).turns).toMatchObject([
      { outcome: "completed" },
      { prompt: "Two", outcome: "completed" },
    ]);
    expect(log().startsWith(`${whole}{"type":"queued"`)).toBe(true);
    expect(log()).toMatch(/"outcome":"completed".*}\n$/);
  });

  it.each([
    ["line 3 is not JSON", whole.replace('"text":"Answer"}', '"text":"Ans')],
    ["line 2 has no valid text", whole.replace('"text":"One"', '"text":1')],
    ["line 1 is no conversation's header", ""],
  ])("whose %s is a clear error, is left alone, and can be removed", async (fault, content) => {
    const { runtime, writeLog, log, files } = rig();
    writeLog(content);
    await expect(runtime.open("s")).rejects.toMatchObject({
      code: "log-damaged",
      message: expect.stringContaining(fault),
    });
    expect(log()).toBe(content);
    await runtime.remove("s");
    expect(files()).toEqual([]);
  });

  it("in a newer format is refused untouched, and hides no other from the list", async () => {
    const { runtime, writeLog, log, files } = rig();
    const content = `${lines({ format: 2 })}anything at all`;
    writeLog(content);
    writeLog(whole, "fine");
    const attempts = [
      () => runtime.open("s"),
      () => runtime.read("s"),
      () => runtime.remove("s"),
      () => runtime.fork("s", "t", { replay: true }),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "log-too-new" });
    expect(await runtime.list()).toMatchObject([
      { name: "fine", title: "One" },
      { name: "s", error: { code: "log-too-new" } },
    ]);
    expect([log(), files()]).toEqual([content, ["fine.jsonl", "s.jsonl"]]);
  });

  it("keeps records of unknown types through a turn and a fork", async () => {
    const { runtime, writeLog, open, log } = rig();
    const unknown = lines({ type: "constructor", from: "a later version" });
    writeLog(whole + unknown);
    await (await open()).prompt("Two").result;
    await runtime.fork("s", "t", { replay: true });
    expect(log("t")).toContain(unknown);
  });
});

describe.skipIf(process.platform === "win32")("a log that is changed while it is open (POSIX)", () => {
  const replace = (path: string) => {
    writeFileSync(`${path}.edited`, readFileSync(path));
    renameSync(`${path}.edited`, path);
  };
  const changes: [string, (path: string) => void][] = [
    ["replaced, as sed -i does", replace],
    ["removed", (path) => rmSync(path)],
    ["rewritten in place", (path) => writeFileSync(path, whole)],
    ["added to", (path) => appendFileSync(path, lines({ type: "note" }))],
  ];

  it.each(changes)("fails the next prompt before it is sent, when it was %s", async (_, change) => {
    const { open, writeLog, pathOf, agent } = rig();
    writeLog(whole + whole.slice(whole.indexOf("\n") + 1));
    const conversation = await open();
    change(pathOf("s"));
    await expect(conversation.prompt("Lost?").result).rejects.toMatchObject({
      code: "storage-failed",
      message: expect.stringContaining("changed or removed"),
    });
    expect(agent.launches()).toEqual([]);
  });

  it("fails the turn in which it happens", async () => {
    const { open, pathOf } = rig({ prompt: [{ say: "Said" }] });
    const turn = (await open()).prompt("One", { onEvent: () => replace(pathOf("s")) });
    await expect(turn.result).rejects.toMatchObject({ code: "storage-failed", partial: { text: "Said" } });
  });
});

describe.skipIf(process.platform === "win32")("a full disk (needs ulimit)", () => {
  it("fails the turn with what it said, and the next one before it is sent", async () => {
    const { stateDir, engine, runtime, open, log } = rig({
      prompt: [{ flood: 1, text: "x", times: 40_000 }],
    });
    // The agent gets the limit lifted again, for the record that it keeps.
    const lifted = {
      ...engine,
      command: "sh",
      args: ["-c", 'ulimit -S -f unlimited; exec "$@"', "sh", engine.command, ...(engine.args ?? [])],
    };
    const program = `
      import { createRuntime } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
      // The limit also sends a signal, which a full disk does not.
      process.on("SIGXFSZ", () => {});
      const runtime = createRuntime(${JSON.stringify({ stateDir, engines: [lifted] })});
      const conversation = await runtime.open("s", { engine: "scripted" });
      for (const text of ["One", "y".repeat(40_000)]) {
        await conversation.prompt(text).result.catch(({ code, partial }) => console.log(code, partial.text.length));
      }
      await runtime.close();`;
    const limited = [
      "-c",
      'ulimit -S -f 16; exec "$@"',
      "sh",
      process.execPath,
      "--input-type=module",
      "-e",
      program,
    ];
    expect((await execa("sh", limited)).stdout).toBe("storage-failed 40000\nstorage-failed 0");
    expect(log()).toMatch(/"text":"One"}\n{"type":"release"}\n$/);

    await (await open()).prompt("With room again").result;
    expect((await runtime.read("s")).turns).toMatchObject([
      { prompt: "One", outcome: "unfinished" },
      { outcome: "completed" },
    ]);
  });
});

describe("a name", () => {
  it.each([
    "../x",
    "a/b",
    "a\\b",
    "",
    ".",
    "..",
    "-x",
    "con",
    "NUL.txt",
    "a\0",
    "a\n",
    "é",
    "c:x",
    "x".repeat(81),
  ])("such as %j is refused", async (name) => {
    const { runtime, open } = rig();
    for (const attempt of [
      () => open(name),
      () => runtime.read(name),
      () => runtime.remove(name),
      () => runtime.fork("s", name),
    ]) {
      await expect(attempt()).rejects.toMatchObject({ code: "invalid-name" });
    }
  });

  it("shares no file with one that differs in case", async () => {
    const { runtime, writeLog, files } = rig();
    writeLog(whole, "fix");
    for (const name of ["Fix", "FIX", "X".repeat(80)]) await runtime.fork("fix", name, { replay: true });
    expect(new Set(files().map((file) => file.toLowerCase())).size).toBe(4);
    expect((await runtime.list()).map(({ name }) => name).sort()).toEqual([
      "FIX",
      "Fix",
      "X".repeat(80),
      "fix",
    ]);
  });
});
