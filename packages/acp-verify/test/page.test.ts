import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { resolveExecutable } from "@rollcall/executable-resolver";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from "vitest";
import { type EngineReport, renderHtml } from "../src/index.js";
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
  writeFileSync(file, renderHtml(shown));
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
