import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createRuntime } from "@rollcall/acp-runtime";
import { createChatHandler } from "@rollcall/ai-sdk";
import { describe, expect, it, vi } from "vitest";
import { button, openBrowser, send, startServer } from "../../examples/server/test/rig.js";
import { Chat } from "../../packages/ai-sdk/test/chat.js";
import { labFor, realEngines } from "./harness.js";

describe.each(realEngines.filter((id) => ["claude", "codex", "kimi", "grok"].includes(id)))("%s", (id) => {
  it("serves the AI SDK's chat through an approval, a reload, a denial, a stop and a regenerate", async (test) => {
    const lab = await labFor(id, test);
    const stateDir = join(lab.state, "web");
    const runtime = createRuntime({ stateDir, engines: [lab.profile] });
    test.onTestFinished(() => runtime.close());
    const spec = { engine: id, cwd: lab.workspace, launch: { ...lab.options, stateDir } };
    const first = new Chat(createChatHandler({ open: (chatId) => runtime.open(chatId, spec) }));
    const make = (name: string) => ({ tool: lab.recipe.tools.shell(`echo made > ${name}`) });
    const exists = (name: string) => existsSync(join(lab.workspace, name));

    await first.sendMessage({
      text: lab.model.script(make("yes.txt"), make("no.txt"), { text: "Done" }).prompt,
    });
    expect(exists("yes.txt")).toBe(false);
    await first.approve(true);
    const chat = await first.reload();
    await chat.resumeStream();
    await chat.approve(false);
    expect(chat.calls.map(({ state }) => state)).toEqual(["output-available", "output-denied"]);
    expect([chat.status, exists("yes.txt"), exists("no.txt")]).toEqual(["ready", true, false]);

    const stalled = lab.model.script({ stall: "So far" });
    const sent = chat.sendMessage({ text: stalled.prompt });
    await vi.waitFor(() => expect(stalled.requests).not.toEqual([]), { timeout: 60_000 });
    await chat.stopAgent();
    await sent;
    expect(chat.lastMessage?.metadata?.outcome).toBe("cancelled");

    let answer = "The discarded answer";
    const twice = lab.model.script(() => ({ text: answer }));
    await chat.sendMessage({ text: twice.prompt });
    expect(chat.text).toBe(answer);
    answer = "The second answer";
    await chat.regenerate();
    expect(chat.text).toBe(answer);
    expect(twice.requests.at(-1)?.body).toContain("yes.txt");
    expect(twice.requests.at(-1)?.body).not.toContain("The discarded answer");
  });

  it("gets the answer to its question from the example page", async (test) => {
    const lab = await labFor(id, test);
    const question = lab.recipe.tools.question?.("Which colour?", ["Red", "Blue"]);
    if (!question) return test.skip(`${id} has no tool for questions`);
    const page = await (await openBrowser(test)).newPage();
    const { url: endpoint, model } = lab.options.endpoint ?? {};
    const home = lab.cliEnv.ROLLCALL_HOME ?? "";
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, "config.jsonc"), JSON.stringify({ engines: { [id]: { endpoint, model } } }));
    const { address } = await startServer([id], { cwd: lab.workspace, env: lab.cliEnv, extendEnv: false });
    await page.goto(address.href);

    const { prompt, requests } = lab.model.script({ tool: question }, { text: "Painted" });
    await send(page, prompt);
    await page.getByRole("group", { name: "Which colour?" }).getByLabel("Blue").check({ timeout: 90_000 });
    await button(page, "Answer").dblclick();
    await page.getByText("Painted").waitFor();
    expect(requests.flatMap(({ toolResults }) => toolResults).join()).toContain("Blue");
  });
});
