import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { argvOf, jsonLines, printed, rollcall, scratch } from "./rollcall.js";

const at = "2026-01-01T00:00:00.000Z";

/** A home that holds these records as the conversation `s`, on the demo engine. */
function homeWith(...records: object[]) {
  const header = { type: "conversation", format: 1, engine: "demo", cwd: scratch(), at };
  const log = [header, ...records].map((record) => `${JSON.stringify(record)}\n`).join("");
  const home = scratch({ "state/conversations/s.jsonl": log });
  return {
    cli: (...args: string[]) => rollcall(args, { env: { ROLLCALL_HOME: home } }),
    files: () => readdirSync(join(home, "state/conversations")).sort(),
  };
}

const turn = (prompt: string, ...entries: object[]) => [
  { type: "prompt", at, text: prompt },
  ...entries,
  { type: "end", at, outcome: "completed" },
];

describe("run --session", () => {
  it("goes on in a new process, says how in JSON, and needs a command line again", async () => {
    const { cli } = homeWith();
    const agent = scriptedAgent({ capabilities: "all" });
    expect(await cli("run", "One", "--session", "a", ...argvOf(agent))).toMatchObject({ exitCode: 0 });
    const second = await cli("run", "Two", "--session", "a", "--format", "json", ...argvOf(agent));
    expect(jsonLines(second.stdout)).toMatchObject([
      { type: "notice", continuation: { via: "resume" } },
      { type: "text", text: "Two" },
      { type: "result", outcome: "completed" },
    ]);
    const bare = await cli("run", "Three", "--session", "a");
    expect(bare).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("give that again") });
  });

  it.for(["absent.txt", "."])("stores nothing of a run that cannot attach %s", async (path) => {
    const { cli, files } = homeWith();
    const { exitCode, stderr } = await cli("run", "demo", "One", "--session", "a", "--attach", path);
    expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining("Cannot attach") });
    expect(files()).toEqual(["s.jsonl"]);
  });

  it("takes the stored engine, and tells of a replay even when quiet", async () => {
    const { cli } = homeWith(...turn("One"));
    const { exitCode, stdout, stderr } = await cli(
      "run",
      "Two",
      "--session",
      "s",
      "--model",
      "instant",
      "--format",
      "quiet",
    );
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining("I am the demo agent")]);
    expect(stderr).toContain("Continuing s by replay");
  });

  it("turns a second writer away, and a name that would leave the folder", async () => {
    const { cli, files } = homeWith();
    const agent = scriptedAgent({ prompt: [{ say: "Working" }, { waitFor: "session/cancel" }] });
    const first = cli("run", "One", "--session", "a", ...argvOf(agent));
    await printed(first, "Working");
    const second = await cli("run", "Two", "--session", "a", ...argvOf(agent));
    expect(second).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`open in process ${first.pid}`),
    });
    first.kill("SIGTERM");
    await first;
    expect(await cli("run", "demo", "One", "--session", "../x")).toMatchObject({ exitCode: 2 });
    expect(files()).toEqual(["a.jsonl", "s.jsonl"]);
  });
});

describe("sessions", () => {
  it("forks by replay, refuses a native fork with nothing created, lists and removes", async () => {
    const { cli, files } = homeWith(...turn("Fix the\nbuild"));
    expect(await cli("sessions", "fork", "s", "t")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("replay"),
    });
    expect(files()).toEqual(["s.jsonl"]);
    expect(await cli("sessions", "fork", "s", "t", "--replay")).toMatchObject({ exitCode: 0 });
    expect((await cli("sessions", "list")).stdout).toMatch(
      /^t +demo +stopped +1 turn +just now +\S+scratch-\w+ +Fix the build\ns +demo /,
    );
    expect(await cli("sessions", "rm", "absent", "s")).toMatchObject({ exitCode: 2, stdout: "Removed s\n" });
    expect(JSON.parse((await cli("sessions", "list", "--json")).stdout)).toMatchObject([
      { name: "t", forkedFrom: "s" },
    ]);
  });

  it("tells a denied call from a failed one, when it shows a conversation and when it replays it", async () => {
    const call = (id: string) => ({ id, title: id, kind: "edit", status: "failed", paths: [], diffs: [] });
    const denial = { type: "permission", decision: "deny", by: "policy", reason: "", call: call("Refused") };
    const { cli } = homeWith(
      ...turn(
        "Edit both",
        { type: "event", event: denial },
        { type: "tool", call: call("Refused") },
        { type: "tool", call: call("Broken") },
      ),
    );
    const show = async (...flags: string[]) => (await cli("sessions", "show", "s", ...flags)).stdout;
    expect(await show()).toMatch(/Refused · denied\n.*Broken · failed/);
    expect(await show("--markdown")).toMatch(/`Refused` · `denied`\s+.*`Broken` · `failed`/);
    expect(JSON.parse(await show("--json")).turns).toMatchObject([{ denied: [{ id: "Refused" }] }]);
    const frames = join(scratch(), "frames.jsonl");
    await cli("run", "Go on", "--session", "s", "--model", "instant", "--record", frames);
    expect(readFileSync(frames, "utf8")).toMatch(/Refused \(denied\).*Broken \(failed\)/);
  });

  describe("show keeps stored text as text", () => {
    const hostile =
      "\x1b]52;c;AAAA\x07\x1b[2Jok\r› forged\n```\n## Turn 9\n<img src=x> ![i](http://example.com/i)\n````";
    const call = {
      id: "t",
      title: `\`${hostile}`,
      kind: "execute",
      status: "failed",
      paths: [],
      diffs: [],
      output: hostile,
    };
    const { cli } = homeWith(...turn("Real prompt", { type: "text", text: hostile }, { type: "tool", call }));

    it("for people", async () => {
      const { stdout } = await cli("sessions", "show", "s");
      expect(stdout).not.toMatch(/[\x1b\x07\r]/);
      expect(stdout.match(/^›.*/gm)).toEqual(["› Real prompt"]);
      expect(stdout).toContain("  › forged");
    });

    it("in Markdown", async () => {
      const { stdout } = await cli("sessions", "show", "s", "--markdown");
      const outsideCode = stdout
        .replace(/^(`{3,})\w+\n.*?\n\1`*$/gms, "")
        .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
      expect(stdout).toContain("<img src=x>");
      expect(outsideCode).not.toMatch(/[<!`\x1b]|Turn 9|forged/);
    });

    it("in JSON, whole", async () => {
      const { turns } = JSON.parse((await cli("sessions", "show", "s", "--json")).stdout);
      expect(turns).toMatchObject([{ prompt: "Real prompt", entries: [{ text: hostile }, { call }] }]);
    });
  });
});
