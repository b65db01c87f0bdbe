import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { resolveExecutable } from "@rollcall/executable-resolver";
import { execa, type Options } from "execa";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { onTestFinished, type TestContext } from "vitest";

export const serverPath = fileURLToPath(new URL("../server.js", import.meta.url));

/** Runs the example until the test ends. */
export async function startServer(
  args: string[],
  options: Pick<Options, "cwd" | "env" | "extendEnv">,
): Promise<{ address: URL; stop(this: void, signal: NodeJS.Signals): Promise<void> }> {
  const server = execa(process.execPath, [serverPath, ...args], { ...options, reject: false });
  const stop = async (signal: NodeJS.Signals) => {
    server.kill(signal);
    await server;
  };
  onTestFinished(() => stop("SIGINT"));
  const [line] = await Promise.race([once(server.stdout, "data"), server.then(({ stderr }) => [stderr])]);
  if (!URL.canParse(String(line))) throw new Error(`The server did not start: ${line}`);
  return { address: new URL(String(line).trim()), stop };
}

export async function openBrowser(test: Pick<TestContext, "skip">): Promise<Browser> {
  let executablePath = "";
  try {
    executablePath = resolveExecutable({ command: "chromium" }).path;
  } catch {
    test.skip("chromium is not on PATH");
  }
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  onTestFinished(() => browser.close());
  return browser;
}

export function button(page: Page, name: string): Locator {
  return page.getByRole("button", { name, exact: true });
}

export async function send(page: Page, text: string): Promise<void> {
  await page.getByLabel("Prompt", { exact: true }).fill(text);
  await button(page, "Send").click();
}
