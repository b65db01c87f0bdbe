import { Masker } from "@rollcall/helpers";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { type ReportOptions, renderReport, summarizeBatch, type TaskError } from "../../src/index.js";
import { hostile, markup, patchOf, type Sample, storeOf, taskOf } from "./reports.js";

const enginesOf = (samples: Sample[]) =>
  summarizeBatch({ name: "b", createdAt: "", startedAt: "", tasks: samples.map(taskOf) }).engines;
const render = (samples: Sample[], format: ReportOptions["format"], more?: ReportOptions) =>
  renderReport(storeOf(samples), "b", { format, ...more });
const records = async (samples: Sample[]) =>
  parse<Record<string, string>>(await render(samples, "csv"), { columns: true });
const usd = (amount: number) => ({ amount, currency: "USD" });
const postponed = (error: Partial<TaskError>): Sample => ({
  state: "postponed",
  outcome: "error",
  passed: false,
  durationMs: 99_000,
  error: { message: "No", ...error } as TaskError,
});
const near = (low: number, high: number) => ({ low: expect.closeTo(low, 3), high: expect.closeTo(high, 3) });

describe("an engine's figures", () => {
  it.for([
    [8, 10, 0.4902, 0.9433],
    [0, 10, 0, 0.2775],
    [30, 30, 0.8865, 1],
  ] as const)("give Wilson's interval for %i of %i", ([passed, total, low, high]) => {
    const samples = Array.from({ length: total }, (_, index) => ({ passed: index < passed }));
    expect(enginesOf(samples)).toMatchObject([{ passed, total, interval: near(low, high) }]);
  });

  it("are no surer for repeats that all end alike, and surer for repeats that differ", () => {
    const repeated = (passes: (row: number, repeat: number) => boolean) =>
      Array.from({ length: 50 }, (_, n) => ({
        row: `r${n % 10}`,
        passed: passes(n % 10, Math.floor(n / 10)),
      }));
    expect(enginesOf(repeated((row) => row < 8))[0]?.interval).toEqual(near(0.4902, 0.9433));
    expect(enginesOf(repeated((_, repeat) => repeat < 4))[0]?.interval).toEqual(near(0.6696, 0.8876));
  });

  it("always have the rate inside an interval that is inside 0 to 1", () => {
    const sample = fc.record({ row: fc.constantFrom("a", "b", "c", "d"), passed: fc.boolean() });
    const property = fc.property(fc.array(sample, { minLength: 1, maxLength: 40 }), (samples) => {
      const { passRate, interval } = enginesOf(samples)[0] ?? {};
      const order = [0, interval?.low, passRate, interval?.high, 1].map(Number);
      expect(order.every((value, index) => value >= (order[index - 1] ?? 0))).toBe(true);
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });

  it("leave out what is not the engine's doing, and say why", async () => {
    const samples: Sample[] = [
      { durationMs: 1000, cost: usd(1) },
      { durationMs: 3000, cost: usd(2), passed: false, outcome: "error" },
      { attempts: 0, durationMs: 5 },
      { ...postponed({ reason: "rate-limit" }), cost: usd(4) },
      postponed({ reason: "quota" }),
      postponed({ kind: "login" }),
      { passed: false, outcome: "error", attempts: 0 },
      { passed: false, state: "pending", outcome: undefined, attempts: 0 },
      { ...postponed({ kind: "login" }), engine: "locked out" },
    ];
    const [one, lockedOut] = enginesOf(samples);
    expect(one).toMatchObject({ passed: 2, total: 3, notCounted: 5, medianDurationMs: 2000 });
    expect(one?.costPerTask).toEqual(usd(1.5));
    expect(lockedOut).toEqual({ engine: "locked out", passed: 0, total: 0, notCounted: 1 });
    const table = await render(samples, "table");
    expect(table).toContain("9 tasks: 2 passed, 1 failed, 6 not counted. Cost: $7.00+.");
    expect(table).toContain(
      "one: 1 stopped by a rate limit, 1 stopped by a spent quota, 1 stopped by a refused key or login, 1 failed before the first prompt, 1 pending.",
    );
    expect((await records(samples)).map(({ passed }) => passed).join()).toBe("true,false,true,,,,,,");
  });

  it("calls no tie a lead", async () => {
    const of = (engine: string, ...passes: boolean[]) => passes.map((passed) => ({ engine, passed }));
    const tie = [...of("one", true, false), ...of("two", false, true)];
    const table = await render(tie, "table");
    expect(table).toContain("The pass rate of one is the same as that of two.");
    expect(table).not.toContain("lead");
    expect(await render([...tie, ...of("three", false, false)], "table")).toContain(
      "overlaps that of three, so",
    );
  });

  it("does not blame a rate limit for a full disk", async () => {
    const error = { code: "write-failed", kind: "failed", message: "ENOSPC" };
    const table = await render([{ passed: false, state: "postponed", outcome: "error", error }], "table");
    expect(table).toContain("Not counted for one: 1 stopped by a failure to write.");
  });

  it("keep the marks of an estimate and of a lower bound in every format", async () => {
    const samples: Sample[] = [
      { cost: { ...usd(0.0004), estimated: true }, usage: { totalTokens: 3000, partial: true } },
      {},
    ];
    for (const format of ["table", "markdown", "html"] as const)
      expect((await render(samples, format)).replaceAll("\\", "")).toMatch(
        /~\$0\.0002\+[^]*1\.5k\+[^]*lower bound/,
      );
    expect((await records(samples))[0]).toMatchObject({
      cost: "0.0004",
      costEstimated: "true",
      tokensPartial: "true",
    });
    expect(JSON.parse(await render(samples, "json"))).toMatchObject({
      engines: [{ cost: { estimated: true, partial: true }, usage: { partial: true } }],
    });
  });
});

describe("an agent's text", () => {
  it.for(["table", "json", "csv", "markdown", "html"] as const)(
    "has no control code in %s",
    async (format) => {
      expect(await render([hostile], format)).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
    },
  );

  it("is whole in JSON, no formula in CSV, and no markup in Markdown", async () => {
    expect(JSON.parse(await render([hostile], "json"))).toMatchObject({ tasks: [{ row: hostile.row }] });
    const starts = ["=A1", "+A1", "-A1", "@A1", "\t=A1", " \n=A1"].map((row) => ({ row }));
    const [first, ...rest] = await records([hostile, ...starts]);
    expect(first).toMatchObject({ row: `'${markup}`, reason: `'${markup}` });
    expect(rest.map(({ row }) => row?.[0]).join("")).toBe("''''''");
    const html = await marked(await render([hostile, { ...hostile, state: "postponed" }], "markdown"));
    const tags = new Set(html.match(/(?<=<)\w+/g));
    expect([...tags].sort().join(" ")).toBe("h1 h2 li p table tbody td th thead tr ul");
    expect(html).toContain("| **bold** `code` &amp;amp; \\| [link](http://a.test)");
  });

  it("fits a narrow terminal", async () => {
    const [tasks = "", engines] = (
      await render([hostile, { row: "漢字".repeat(40) }], "table", { columns: 60 })
    ).split("\n\n");
    for (const line of `${tasks}\n${engines}`.split("\n"))
      expect(line.replace(/[漢字]/g, "xx").length).toBeLessThanOrEqual(60);
  });
});

describe("the page", () => {
  it("cuts a lockfile and not the source beside it, hides a known key, and outlives an unreadable task", async () => {
    const lock = patchOf("a.lock", "+dependency\n".repeat(100_000));
    const store = storeOf([{ patch: lock + patchOf("z.js", "-old", "+key <9f8e7d6c5b4a>") }, { patch: "x" }]);
    const diff = (id: string) =>
      id.endsWith("1") ? Promise.reject(new Error("It is gone")) : store.diff(id);
    const page = await renderReport({ ...store, diff }, "b", {
      format: "html",
      masker: new Masker(["<9f8e7d6c5b4a>"]),
    });
    expect(page.length).toBeLessThan(400_000);
    expect(page).toMatch(/rollcall tasks diff 0{12}[^]*more lines[^]*-old[^]*\+key \*\*\*[^]*It is gone/);
  });

  it("stays under 25 MB with 10,000 long patches", async () => {
    const patch = patchOf("a.js", "-old line\n+new line\n".repeat(120));
    const page = await render(
      Array.from({ length: 10_001 }, () => ({ patch })),
      "html",
    );
    expect(page.length).toBeLessThan(25e6);
    expect(page).toContain("The grid has the first 10000 tasks");
  });

  it("charts tokens where no engine has a cost", async () => {
    expect(await render([{ usage: { totalTokens: 5 } }], "html")).toContain(
      "Pass rate against tokens per task",
    );
  });
});

it("refuses an unknown batch or format", async () => {
  await expect(renderReport(storeOf([]), "c")).rejects.toMatchObject({ code: "batch-not-found" });
  await expect(render([{}], "pdf" as "csv")).rejects.toMatchObject({ code: "invalid-option" });
});
