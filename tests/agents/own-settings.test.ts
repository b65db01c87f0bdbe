import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentEvent } from "@rollcall/acp-client";
import { beforeEach, describe, expect, it } from "vitest";
import { type EngineLab, labFor, skipUnlessReal } from "./harness.js";
import { ownSettings, ownToken } from "./own-settings.js";

const engines = Object.entries(ownSettings);

function filesHolding(text: string, folders: readonly string[]): string[] {
  return folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
}

describe.each(engines)("%s, for a user with a login and settings of their own", (id, setUp) => {
  beforeEach((context) => skipUnlessReal(id, context));

  function install(lab: EngineLab) {
    const { url = "", model = "" } = lab.options.endpoint ?? {};
    const { files, env } = setUp(url, model);
    const written = Object.entries(files).map(([name, content]) => {
      const file = {
        path: join(lab.home, name),
        text: typeof content === "string" ? content : JSON.stringify(content),
      };
      mkdirSync(dirname(file.path), { recursive: true });
      writeFileSync(file.path, file.text);
      return file;
    });
    // Codex itself records that a git work tree is trusted, as docs/engines.md says.
    const trustEntry = /\s*\[projects\..*\]\ntrust_level = "trusted"\n$/;
    const changed = () =>
      written.filter(({ path, text }) => readFileSync(path, "utf8").replace(trustEntry, "") !== text);
    return { env: { ...lab.env, ...env }, changed };
  }

  const headersOf = (lab: EngineLab) => JSON.stringify(lab.model.requests.map(({ headers }) => headers));

  it("uses that login, and still lets the policy decide", async () => {
    const lab = await labFor(id);
    const { env, changed } = install(lab);
    const { write, shell } = lab.recipe.tools;
    const agent = await lab.connect({ endpoint: undefined, env });
    const session = await agent.newSession({ approve: "none" });
    const made = async (name: string, tool: ReturnType<typeof shell>) => {
      await session.prompt(lab.model.script({ tool }).prompt).result;
      return existsSync(join(lab.workspace, name));
    };

    expect(await made("written", write(join(lab.workspace, "written"), "text\n"))).toBe(false);
    expect(await made("touched", shell("touch touched"))).toBe(false);
    session.approve = { allow: ["all"], deny: ["execute:touch denied"] };
    expect(await made("denied", shell("touch denied"))).toBe(false);
    expect(await made("touched", shell("touch touched"))).toBe(true);

    await agent.close();
    expect(headersOf(lab)).toContain(ownToken);
    expect(changed()).toEqual([]);
  });

  it("reads a file in the sandbox with that login, and none of its own files is moved away", async () => {
    const lab = await labFor(id);
    const { env } = install(lab);
    const path = join(lab.workspace, "a.txt");
    writeFileSync(path, "the file's text\n");
    const sandbox = { allowHosts: [new URL(lab.options.endpoint?.url ?? "").host] };
    const agent = await lab.connect({ endpoint: undefined, env, sandbox });
    const notices: string[] = [];
    const onEvent = (event: AgentEvent) => {
      if (event.type === "notice") notices.push(event.text);
    };
    const session = await agent.newSession({ approve: "reads", onEvent });
    const { prompt, requests } = lab.model.script({ tool: lab.recipe.tools.read(path) });
    await session.prompt(prompt, { onEvent }).result;
    await agent.close();
    expect(requests.flatMap(({ toolResults }) => toolResults).join()).toContain("the file's text");
    expect(notices.filter((text) => /is protected|blocked a (write|Unix)/.test(text))).toEqual([]);
  });

  it("shows an endpoint only the key that was handed over, and stores it nowhere", async () => {
    const lab = await labFor(id);
    const { env, changed } = install(lab);
    const { apiKey = "" } = lab.options.endpoint ?? {};
    const agent = await lab.connect({ env });
    const session = await agent.newSession({ approve: "all", model: lab.recipe.models[0] });
    const { prompt } = lab.model.script({ tool: lab.recipe.tools.shell("touch touched") });
    expect((await session.prompt(prompt).result).outcome).toBe("completed");

    await agent.close();
    expect(headersOf(lab)).toContain(apiKey);
    expect(headersOf(lab)).not.toContain(ownToken);
    expect(filesHolding(apiKey, [lab.home, lab.state, lab.workspace])).toEqual([]);
    expect(changed()).toEqual([]);
  });
});
