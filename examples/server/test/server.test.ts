import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { expect, it } from "vitest";
import { workspaceWith } from "../../../scripts/test/workspace.js";
import { button, openBrowser, send, serverPath, startServer } from "./rig.js";

const markup = '<img src="x" onerror="document.title = 1"><script>document.title = 2</script>';

function placeWith(engines: object = {}) {
  return { cwd: workspaceWith({}), env: { ROLLCALL_HOME: workspaceWith({ "config.jsonc": { engines } }) } };
}

it("serves one conversation for each folder, on loopback, and does nothing without its token", async () => {
  const place = placeWith();
  const { address } = await startServer([], place);
  expect(address.hostname).toBe("127.0.0.1");
  const token = address.hash.slice(1);
  const statusOf = async (path: string, body?: string) =>
    (await fetch(new URL(path, address), body === undefined ? {} : { method: "POST", body })).status;
  const prompt = JSON.stringify({ text: "Hi" });
  const requests: [number, string, string?][] = [
    [401, "/events"],
    [401, "/prompt", prompt],
    [401, `/prompt?token=${"0".repeat(36)}`, prompt],
    [404, "/lib/view/..%2f..%2ftsup.config.js"],
    [404, "/server.js"],
    [400, `/answer?token=${token}`, '{"id":"r1"}'],
    [400, `/prompt?token=${token}`, "Hi"],
    [413, `/prompt?token=${token}`, "x".repeat(1_000_001)],
    [200, `/prompt?token=${token}`, prompt],
  ];
  for (const [status, path, body] of requests)
    expect([path, await statusOf(path, body)]).toEqual([path, status]);

  const refused = (...args: string[]) =>
    execa(process.execPath, [serverPath, ...args], { ...place, reject: false });
  const [second, unknown, elsewhere] = await Promise.all([
    refused(),
    refused("grook"),
    startServer([], { ...place, cwd: workspaceWith({}) }),
  ]);
  expect(second).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("web-demo") });
  expect(unknown).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("grook") });
  expect(second.stderr + unknown.stderr).not.toMatch(/^\s+at /m);
  expect(elsewhere.address.port).not.toBe(address.port);
});

const edit = {
  toolCallId: "edit",
  title: markup,
  kind: "edit",
  content: [{ type: "diff", path: "notes.txt", oldText: "same\nold\n", newText: "same\nnew\n" }],
};
const requestedSchema = {
  type: "object",
  required: ["drop", "count"],
  properties: {
    backup: { type: "string", title: "Make a backup?", enum: ["Yes", "No"] },
    drop: { type: "string", title: "Drop the tables?", enum: ["Yes", "No"] },
    tags: { type: "array", title: "Tags", items: { type: "string", enum: ["a", "b", "c"] } },
    count: { type: "integer", title: "How many?", minimum: 1 },
    note: { type: "string", title: "Note" },
  },
};
const form = { sessionId: "{{sessionId}}", mode: "form", message: "Reset", requestedSchema };
const script: AgentScript = {
  prompt: [
    {
      if: "launch",
      equals: 1,
      steps: [
        { say: `${"Line\n\n".repeat(60)}**Bold** ${markup} [link](javascript:alert(1)) ![image](/x.png)` },
        { permission: edit, as: "first" },
        { permission: { toolCallId: "remove", title: "Remove it", kind: "delete" }, as: "second" },
        { request: "elicitation/create", params: form },
        { say: "Got {{first}}, {{second}}, `{{answer.result.content}}`" },
        { update: { sessionUpdate: "tool_call", toolCallId: "slow", title: "Slow", status: "in_progress" } },
        { waitFor: "session/cancel" },
      ],
      else: [{ say: "Back again" }],
    },
  ],
};

it("takes approvals and a form in several tabs, and survives a double click and a restart", async (test) => {
  const browser = await openBrowser(test);
  const agent = scriptedAgent(script);
  const place = placeWith({ mine: { command: agent.command, args: agent.args } });
  const { address, stop } = await startServer(["mine"], place);
  const [page, other] = [await browser.newPage(), await browser.newPage()];
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.setViewportSize({ width: 375, height: 667 });
  await Promise.all([page.goto(address.href), other.goto(address.href)]);

  await page.getByLabel("Prompt", { exact: true }).fill("<b>Two</b>\nlines");
  await button(page, "Send").click({ trial: true });
  await page.evaluate("composer.requestSubmit(); composer.requestSubmit()");
  const request = page.getByRole("form", { name: "Request" });
  expect(await request.locator("del").innerText()).toBe("-old");
  expect(await page.locator(".prompt").innerText()).toBe("<b>Two</b>\nlines");
  expect(await page.locator("main strong").innerText()).toBe("Bold");
  expect(await page.locator("img, b, body script, a[href]").count()).toBe(0);
  const bottomOf = async (selector: string) => (await page.locator(selector).boundingBox())?.y;
  await expect.poll(() => bottomOf("main strong")).toBeLessThan((await bottomOf("footer")) ?? 0);
  expect(
    await page.evaluate("document.documentElement.scrollHeight + ' ' + document.documentElement.scrollWidth"),
  ).toBe("667 375");

  // The second click comes when the next request is already under the pointer.
  await button(page, "Allow").click();
  await request.getByText("Remove it").waitFor();
  await button(page, "Allow").click({ trial: true });
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await other.reload();
  await button(other, "Deny").click();

  const question = (name: string) => page.getByRole("group", { name });
  await question("Make a backup?").getByLabel("Yes").check();
  await button(page, "Answer").click();
  await question("Drop the tables?").getByLabel("No").check();
  for (const tag of ["a", "c"]) await question("Tags").getByLabel(tag).check();
  await page.getByLabel("How many?").fill("3");
  await page.getByLabel("Note").fill("Take care");
  await send(other, "Queued one");
  await page.getByLabel("Queued prompts").getByText("Queued one").waitFor();
  await button(page, "Answer").click();
  const answers = { backup: "Yes", drop: "No", tags: ["a", "c"], count: 3, note: "Take care" };
  await other.getByText(`Got allow, deny, ${JSON.stringify(answers)}`).waitFor();
  await page.getByText("in progress").waitFor();

  await stop("SIGKILL");
  await page.getByText("Offline").waitFor();
  expect(await button(page, "Stop").isDisabled()).toBe(true);
  expect((await startServer(["mine"], place)).address).toEqual(address);
  await page.getByText("Back again").waitFor();
  expect(await page.locator(".status").allInnerTexts()).toEqual(["interrupted", "denied", "interrupted"]);
  expect(await page.locator(".notice").innerText()).toContain("by replay");
  expect(agent.received("session/prompt")).toHaveLength(2);
  expect([errors, await page.title()]).toEqual([[], "Rollcall"]);
});
