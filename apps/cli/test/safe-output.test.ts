import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { Masker, type TextFilter } from "@rollcall/helpers";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createPlainFilter, literal, plain } from "../src/output/plain.js";
import { argvOf, jsonLines, rollcall, runScript, scratch } from "./rollcall.js";
import { command, edit, output, toolCall } from "./steps.js";

const controls = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/;
const codes = "a\x1b]52;c;aGk=\x07\x1b[2J\x9b1m\u202e\b\rz";

/** An agent that puts this text in every field that is shown. */
function everywhere(text: string): AgentScript {
  return {
    info: { name: text, version: text },
    start: [{ raw: `${text}\n` }],
    prompt: [
      ...text.split("").map((say) => ({ say })),
      ...text.split("").map((think) => ({ think })),
      toolCall("a", { title: text, kind: text, status: "failed", ...output(text) }),
      toolCall("b", { ...edit(text, text, `${text}!`), toolCallId: "b", status: "completed" }),
      { permission: command(text) },
      { update: { sessionUpdate: "plan", entries: [{ content: text, status: text }] } },
      { update: { sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: 1, currency: text } } },
      { if: "env.FAIL", steps: [{ stderr: text }, { error: { code: -32603, message: text } }] },
      { result: { stopReason: text } },
    ],
  };
}

function through(filter: TextFilter, pieces: readonly string[]): string {
  return pieces.map((piece) => filter.push(piece)).join("") + filter.end();
}

describe.concurrent("through the command", () => {
  const key = "sk-dummy-0123456789";
  const text = `${codes} ${key}`;
  const env = { ROLLCALL_API_KEY: key };

  it.for([
    ["--format", "text"],
    ["--format", "quiet"],
    ["--format", "json"],
    ["--env", "FAIL=1"],
  ])("%s %s prints no control code and no key", async (flags) => {
    const { stdout, stderr } = await runScript(everywhere(text), flags, { env });
    expect(stdout + stderr).not.toMatch(controls);
    expect(stdout + stderr).not.toContain("0123456789");
    expect(stdout).toContain("z ***");
  });

  it("JSON keeps the agent's text exactly, but for the key", async () => {
    const transcript = join(scratch(), "turn.jsonl");
    const { stdout } = await runScript(everywhere(text), ["--format", "json", "--record", transcript], {
      env,
    });
    const deltas = jsonLines(stdout).flatMap((event) => (event.type === "text" ? [event.text] : []));
    expect(deltas.join("")).toBe(`${codes} ***`);
    expect(readFileSync(transcript, "utf8")).not.toContain(key);
  });

  it.for([[], ["--json"]])("probe %s prints no control code and no key", async (flags) => {
    const { stdout } = await rollcall(["probe", ...flags, ...argvOf(scriptedAgent(everywhere(text)))], {
      env,
    });
    expect(stdout).not.toMatch(controls);
    expect(stdout).toContain("z ***");
  });
});

describe("plain text", () => {
  it.for([
    ["\x1b[31mred\x1b[0m", "red"],
    ["\x1b]8;;http://a.invalid\x1b\\link\x1b]8;;\x1b\\", "link"],
    ["safe\rhidden\r\n", "safe\nhidden\n"],
    ["\x1b]0;never closed\nnext", "0;never closed\nnext"],
    ["tab\t中 👩‍💻 עברית", "tab\t中 👩‍💻 עברית"],
  ])("of %j is %j", ([text = "", expected]) => {
    expect(plain(text)).toBe(expected);
  });

  it("spells out what it would otherwise remove, for a person to judge", () => {
    expect(literal("ls \x1b]0; rm x \x07\u202e")).toBe("ls \\x1b]0; rm x \\x07\\u202e");
  });

  const piece = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });

  it("is the same wherever the text is cut", () => {
    const pieces = fc.array(piece(..."\x1b\x1b[]P\\\x07\x9b\x9c\x9d\r\n1;m a\u202e".split("")), {
      size: "medium",
    });
    const property = fc.property(pieces, (cut) => {
      const text = through(createPlainFilter(), cut);
      expect(text).toBe(plain(cut.join("")));
      expect(text).not.toMatch(controls);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it("never cuts a character in two", () => {
    const filter = createPlainFilter();
    expect("😀".split("").map((half) => filter.push(half))).toEqual(["", "😀"]);
  });

  it("hides a key wherever the text is cut", () => {
    const property = fc.property(fc.array(piece("a", "ab", "b", "c", " ")), (cut) => {
      expect(through(new Masker(["ababa"]).filter(), cut)).toBe(cut.join("").replaceAll("ababa", "***"));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
