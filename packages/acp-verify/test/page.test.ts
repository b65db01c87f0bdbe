import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { resolveExecutable } from "@rollcall/executable-resolver";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from "vitest";
import { type EngineReport, renderHtml, renderJunit } from "../src/index.js";
import { folder, markup, missing, report, saying, withCodes } from "./reports.js";

const reports = [
  report("one", { text: "verified", fork: "broken", list: "absent" }),
  report("two", { text: "untested", fork: "unadvertised" }),
  missing,
];

function findChromium(): string | undefined {
  try {
    return resolveExecutable({ command: "chromium" }).path;
  } catch {
    return undefined;
  }
}

const executablePath = findChromium();
let browser: Browser;

beforeEach(({ skip }) => skip(!executablePath, "chromium is not on PATH"));
beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
});
afterAll(() => browser?.close());

async function open(
  shown: EngineReport[],
  options?: BrowserContextOptions,
): Promise<{ page: Page; loads: string[] }> {
  const file = join(folder(), "matrix.html");
  writeFileSync(file, renderHtml(shown, { date: new Date("2026-03-04T05:06:07Z") }));
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  const loads: string[] = [];
  page.on("request", (request) => loads.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, loads };
}

it("opens each cell to its own evidence, by mouse and by keyboard, with no script", async () => {
  const { page, loads } = await open(reports, { javaScriptEnabled: false });
  const shown = () => page.getByRole("dialog").locator("p").allInnerTexts();
  expect(await shown()).toEqual([]);
  for (const { engine, checks } of reports) {
    for (const [name, { status, evidence }] of Object.entries(checks)) {
      await page.getByRole("button", { name: `${engine}, ${name}: ${status}` }).click();
      expect(await shown()).toEqual([evidence]);
      await page.getByRole("button", { name: "Close" }).click();
    }
  }
  await page.getByRole("button", { name: "two, fork" }).press("Enter");
  expect(await shown()).toEqual(["Saw fork of two."]);
  await page.keyboard.press("Escape");
  expect(await shown()).toEqual([]);
  expect(await page.innerText("main")).toContain("gone, unreachable: It is not on PATH.");
  expect(loads).toEqual([page.url()]);
});

it("gives the date, then the findings with the worst first, the totals, and what each row means", async () => {
  const { page } = await open([...reports, report("three", { text: "untested" })]);
  expect(await page.innerText("time")).toBe("2026-03-04 05:06 UTC");
  expect(await page.innerText(".warning")).toContain("1 of 1 checks were untested on three");
  expect(await page.locator("main > h2").allInnerTexts()).toEqual(["Findings", "Totals", "Checks"]);
  const findings = await page.locator(".findings .status").allInnerTexts();
  expect(findings).toEqual(["unreachable", "broken", "untested", "untested", "unadvertised"]);
  expect(await page.locator(".totals tbody tr").first().innerText()).toBe("one\t1.0.0\tv1\t1\t0\t1\t1\t0");
  expect(await page.getByRole("rowheader", { name: /^fork/ }).innerText()).toContain(
    "copied with its history",
  );
});

it("writes JUnit that a strict XML parser reads, with an agent's text as text", async () => {
  const { page } = await open([]);
  const xml = JSON.stringify(renderJunit([...reports, saying(`${withCodes}\uffff`)]));
  const cases = await page.evaluate(`[...new DOMParser().parseFromString(${xml}, "text/xml").querySelectorAll(
    "parsererror, testsuites, testcase")].map((node) => node.tagName === "testcase"
      ? [node.getAttribute("classname"), node.getAttribute("name"), node.firstChild.tagName]
      : ["tests", "failures", "errors", "skipped"].map((name) => node.getAttribute(name)))`);
  expect(cases).toEqual([
    ["7", "2", "1", "2"],
    ["one", "text", "system-out"],
    ["one", "fork", "failure"],
    ["one", "list", "skipped"],
    ["two", "text", "skipped"],
    ["two", "fork", "system-out"],
    ["gone", "start", "error"],
    [markup, markup, "failure"],
  ]);
});

/** As WCAG defines it, of a CSS `rgb(…)`. */
function luminance(colour: string): number {
  const [red = 0, green = 0, blue = 0] = (colour.match(/[\d.]+/g) ?? [])
    .map((part) => Number(part) / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

it.for(["light", "dark"] as const)(
  "names each status in words, with enough contrast in %s",
  async (colorScheme) => {
    const { page } = await open(reports, { colorScheme });
    const [body, ...cells] = await page.evaluate<{ text: string; color: string; backgroundColor: string }[]>(
      `[...document.querySelectorAll("body, td > button")].map((element) => {
      const { color, backgroundColor } = getComputedStyle(element);
      return { text: element.innerText, color, backgroundColor };
    })`,
    );
    const ground = body?.backgroundColor ?? "";
    expect(luminance(ground) > 0.5).toBe(colorScheme === "light");
    expect(cells.map(({ text }) => text)).toEqual([
      "✗ broken",
      "+ unadvertised",
      "· absent",
      "✓ verified",
      "? untested",
    ]);
    for (const { text, color, backgroundColor } of cells) {
      const pair = [color, backgroundColor.startsWith("rgba") ? ground : backgroundColor].map(luminance);
      expect((Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05), text).toBeGreaterThan(4.5);
    }
  },
);

it("keeps an agent's text as text, even without the page's content policy", async () => {
  const { page, loads } = await open([saying(withCodes)], { bypassCSP: true });
  await page.getByRole("button", { name: `${markup}, ${markup}: broken` }).click();
  expect(await page.getByRole("dialog").locator("p").innerText()).toBe(markup);
  expect(await page.locator("img, script, a").count()).toBe(0);
  expect(await page.title()).toBe("What the agents can do");
  expect(loads).toEqual([page.url()]);
});
