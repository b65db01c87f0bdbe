import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { resolveExecutable } from "@rollcall/executable-resolver";
import { execa } from "execa";
import { chromium, type Page } from "playwright-core";
import { expect, it, onTestFinished } from "vitest";
import { workspaceWith } from "../../../scripts/test/workspace.js";

const fileOf = (name: string) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const markup = '<img src="x" onerror="document.title = 1"><script>document.title = 2</script>';

const homeWith = (engines: object = {}) => workspaceWith({ "config.jsonc": { engines } });

async function startServer(home: string, ...args: string[]): Promise<URL> {
  const server = execa(process.execPath, [fileOf("server.js"), ...args], {
    cwd: workspaceWith({}),
    env: { ROLLCALL_HOME: home },
  });
  onTestFinished(async () => {
    server.kill("SIGINT");
    await server;
  });
  const [line] = await Promise.race([once(server.stdout, "data"), server.then(() => [])]);
  return new URL(String(line).trim());
}

it("names an engine that it does not know, with no stack trace", async () => {
  const options = { env: { ROLLCALL_HOME: homeWith() }, reject: false };
  const { exitCode, stderr } = await execa(process.execPath, [fileOf("server.js"), "grook"], options);
  expect(exitCode).toBe(2);
  expect(stderr).toContain("grook");
  expect(stderr).not.toMatch(/^\s+at /m);
});

it("is under 150 lines, listens on loopback, and does nothing without its token", async () => {
  const sources = ["server.js", "page.js", "index.html"].map((name) => readFileSync(fileOf(name), "utf8"));
  expect(sources.join("").trimEnd().split("\n").length).toBeLessThan(150);
  const address = await startServer(homeWith());
  expect(address.hostname).toBe("127.0.0.1");
  const statusOf = async (path: string) =>
    (await fetch(new URL(path, address), { method: "POST", body: "Hi" })).status;
  const token = address.hash.slice(1);
  const paths = [
    "/events",
    "/prompt",
    `/prompt?token=${"0".repeat(36)}`,
    `/answer?id=r1&token=${token}`,
    `/prompt?token=${token}`,
  ];
  expect(await Promise.all(paths.map(statusOf))).toEqual([401, 401, 401, 400, 200]);
});

it("starts in a second project", async () => {
  const home = homeWith();
  const first = await startServer(home);
  expect((await startServer(home)).port).not.toBe(first.port);
});

it("shows one conversation in several tabs and after a reload, takes an approval, and keeps text as text", async ({
  skip,
}) => {
  let executablePath = "";
  try {
    executablePath = resolveExecutable({ command: "chromium" }).path;
  } catch {
    skip("chromium is not on PATH");
  }
  const edit = { permission: { toolCallId: "e", title: markup, kind: "edit" } };
  const { command, args } = scriptedAgent({
    prompt: [{ say: `${markup} ` }, edit, { say: "The answer was {{answer}}" }],
  });
  const address = await startServer(homeWith({ mine: { command, args } }), "mine");
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  onTestFinished(() => browser.close());
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
  await Promise.all([first.goto(address.href), second.goto(address.href)]);

  await first.getByLabel("Prompt").fill("<b>Edit it</b>");
  await button(first, "Send").click();
  await button(second, "allow").waitFor();
  await second.reload();
  await button(second, "allow").click();

  for (const page of [first, second]) {
    await page.getByText("completed").waitFor();
    expect(await page.locator("main").innerText()).toMatch(
      /<b>Edit it<\/b>.*<img src=.*The answer was allow/s,
    );
    expect(await page.locator("img, b, main script, section").count()).toBe(0);
    expect(await page.title()).toBe("Rollcall");
  }

  await first.getByLabel("Prompt").fill("Again");
  await button(first, "Send").click();
  await button(first, "deny").click();
  await first.locator("article").last().getByText("(denied)").waitFor();
});
