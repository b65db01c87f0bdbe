import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "@rollcall/acp-client";
import { describe, it } from "vitest";
import { serve } from "../../packages/acp-verify/src/lab/serve.js";
import { chosenEngines, labFor } from "./harness.js";

const variants = process.env.AGENTS_QUICK === "1" ? ["opencode"] : ["opencode", "kilo"];

describe.concurrent.for(variants.filter((id) => chosenEngines.includes(id)))("%s", (id) => {
  it("puts a line that names no program to the policy, behind a proxy and with no stateDir", async (test) => {
    const { expect } = test;
    const lab = await labFor(id, test);
    const proxy = await serve((_request, _body, response) => void response.writeHead(502).end());
    test.onTestFinished(() => proxy.close());
    const env = { http_proxy: proxy.origin, HTTP_PROXY: proxy.origin, NO_PROXY: undefined };
    const agent = await lab.connect({ env, stateDir: undefined });
    const notes = join(lab.workspace, "notes.txt");
    writeFileSync(notes, "Keep this.\n");
    const scripted = (line: string) => lab.model.script({ tool: lab.recipe.tools.shell(line) }).prompt;

    const careful = await agent.newSession();
    for (const line of ["> notes.txt", "cd . > notes.txt", "export A=1 >notes.txt", "cd . && >notes.txt"]) {
      const { denied } = await careful.prompt(scripted(line)).result;
      expect(denied.map(({ command }) => command)).toEqual([line]);
      expect(readFileSync(notes, "utf8")).toBe("Keep this.\n");
    }

    const trusting = await agent.newSession({ approve: "all" });
    await trusting.prompt(scripted('>notes.txt echo "[$npm_config_fetch_retries]"')).result;
    expect(readFileSync(notes, "utf8")).toBe("[]\n");
  });

  it("tells of each retry, and then why its provider failed", async (test) => {
    const { expect } = test;
    const lab = await labFor(id, test);
    const session = await (await lab.connect()).newSession();
    const warnings: string[] = [];
    const onEvent = (event: AgentEvent) => event.type === "notice" && warnings.push(event.text);
    const { prompt } = lab.model.script({ status: 429, message: "Slow down", retryAfterSeconds: 1 });
    await expect(session.prompt(prompt, { onEvent }).result).rejects.toMatchObject({
      reason: "rate-limit",
      retryAfterMs: 1000,
    });
    expect(warnings[0]).toBe("Retry 1 in 1 s: Slow down");

    const refused = session.prompt(lab.model.script({ status: 401, message: "Who are you?" }).prompt);
    await expect(refused.result).rejects.toMatchObject({ code: "auth-required" });
  });
});
