import { resolveExecutable } from "@rollcall/executable-resolver";
import { chromium } from "playwright-core";
import { expect, it, onTestFinished } from "vitest";
import { renderReport } from "../../src/index.js";
import { hostile, markup, patchOf, storeOf } from "./reports.js";

it("opens each task on a phone, and shows an agent's markup as text", async ({ skip }) => {
  const found = await Promise.resolve()
    .then(() => resolveExecutable({ command: "chromium" }))
    .catch(() => skip("chromium is not on PATH"));
  const browser = await chromium.launch({ executablePath: found.path, args: ["--disable-quic"] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 375, height: 700 } });
  const check = { command: "npm test", output: "3 of 3", passed: true, guarded: true };
  const plain = {
    patch: patchOf("a.js", "-old", "+new"),
    result: { check },
    cost: { amount: 1, currency: "USD" },
  };
  await page.setContent(await renderReport(storeOf([plain, hostile]), "b", { format: "html" }));
  const shown = page.locator("section:visible");
  expect(await shown.count()).toBe(0);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);

  await page.getByRole("link", { name: "passed" }).click();
  expect(await shown.innerText()).toMatch(/The check passed: npm test[^]*a\.js[^]*-old\n+\+new/);
  await shown.getByRole("link", { name: "Next" }).click();
  expect(await shown.locator("h4").innerText()).toBe(markup);
  expect(await page.locator("img, script, a:not([href^='#'])").count()).toBe(0);
  await shown.getByRole("link", { name: "Close" }).click();
  expect(await shown.count()).toBe(0);
});
