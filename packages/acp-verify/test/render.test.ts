import { readFileSync } from "node:fs";
import { htmlUnescape } from "escape-goat";
import measure from "fast-string-truncated-width";
import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { parseBaseline } from "../src/baseline.js";
import { type CheckStatus, renderMarkdown, renderTable } from "../src/index.js";
import { markup, missing, report, saying, withCodes } from "./reports.js";

const reports = [
  report("one", { text: "verified", fork: "broken", list: "absent" }),
  report("two", { text: "untested", fork: "unadvertised" }, { protocolVersion: 2 }),
  missing,
];

describe("the terminal's table", () => {
  it("tells every status with no colour, and explains those that stand out", () => {
    expect(renderTable(reports).split("\n")).toEqual([
      "               one      two",
      "              1.0.0  1.0.0 (v2)",
      "Capabilities",
      " fork           ✗        +",
      " list           ·",
      "Behaviour",
      " text           ✓        ?",
      "",
      "✓ verified  + unadvertised  ✗ broken  · absent  ? untested",
      "",
      "✗ one, broken (fork): Saw fork of one.",
      "? two, untested (text): Saw text of two.",
      "+ two, unadvertised (fork): Saw fork of two.",
      "✗ gone, unreachable: It is not on PATH. Install it.",
      "",
    ]);
  });

  it("says when a version is not the measured one", () => {
    const tableFor = (measuredVersion: string) =>
      renderTable([report("one", { text: "verified" }, { measuredVersion })]);
    expect(tableFor("0.9.0")).toContain("one is at 1.0.0, and its profile was measured with 0.9.0.");
    expect(tableFor("1.0.0")).not.toContain("measured");
  });

  it("ends a reason's sentence before its hint begins", () => {
    const unreachable = { code: "not-installed", reason: "It is not on PATH", hint: "Install it." };
    expect(renderTable([{ engine: "gone", unreachable, checks: {} }])).toContain("PATH. Install it.");
  });

  it("keeps its shape when it is painted", () => {
    const paint = (text: string, status: CheckStatus) => `\x1b[3${status.length % 8}m${text}\x1b[39m`;
    const painted = renderTable(reports, { paint });
    expect(painted).toContain(paint("✗", "broken"));
    expect(painted.replaceAll("\x1b", "").replace(/\[\d+m/g, "")).toBe(renderTable(reports));
  });

  it.for([80, 50])("fits the real engines and a wide name into %i columns", (columns) => {
    const text = readFileSync(new URL("../../../capabilities.baseline.json", import.meta.url), "utf8");
    const real = parseBaseline(text, "the baseline").entries.map(({ engine, checks, version }) =>
      report(engine, checks, { version }),
    );
    const table = renderTable([...real, report("幅".repeat(40), { text: "broken" })], { columns });
    expect(table.split("\n").filter((line) => measure(line).width > columns)).toEqual([]);
    const marks = table
      .split("\n")
      .filter((line) => line.startsWith(" fork"))
      .join("")
      .match(/[✓+✗·?]/g);
    expect(marks).toHaveLength(real.length);
  });

  it("passes on none of an agent's control codes", () => {
    const table = renderTable([saying(withCodes)], { columns: 1000 });
    expect(table).toContain(`: ${markup}\n`);
    expect(table.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  });
});

describe("Markdown", () => {
  it("is a table, a legend and the notes", () => {
    expect(renderMarkdown(reports).split("\n")).toEqual([
      "|  | one | two |",
      "| --- | :-: | :-: |",
      "| Version | 1.0.0 | 1.0.0 (v2) |",
      "| **Capabilities** |  |  |",
      "| fork | ✗ | + |",
      "| list | · |  |",
      "| **Behaviour** |  |  |",
      "| text | ✓ | ? |",
      "",
      "`✓` verified, `+` unadvertised, `✗` broken, `·` absent, `?` untested",
      "",
      "- **one**, broken (fork): Saw fork of one.",
      "- **two**, untested (text): Saw text of two.",
      "- **two**, unadvertised (fork): Saw fork of two.",
      "- **gone**, unreachable: It is not on PATH. Install it.",
      "",
    ]);
  });

  it("keeps an agent's text as text, in each place where it shows", () => {
    const [harmless = "", html = ""] = ["word", withCodes].map((text) =>
      marked(renderMarkdown([saying(text)]), { async: false }),
    );
    expect(html.match(/<[^>]*>/g)).toEqual(harmless.match(/<[^>]*>/g));
    expect(htmlUnescape(html)).toBe(harmless.replaceAll("word", () => markup));
  });
});

it.for([renderTable, renderMarkdown])("says first that most was untested, in %o", (render) => {
  const little = report("mine", { text: "untested", fork: "untested", schema: "verified" });
  expect(render([little]).split("\n")[0]).toContain("2 of 3 checks were untested on mine");
});
