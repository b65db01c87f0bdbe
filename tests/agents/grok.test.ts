import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentEvent } from "@rollcall/acp-client";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { cliPath, labFor, realEngines } from "./harness.js";

const accountToken = "dummy-account-token";

/** A lab whose user is logged in, and has told Grok never to ask. */
async function loggedInLab() {
  const lab = await labFor("grok");
  const env = { ...lab.env, GROK_HOME: join(lab.home, ".grok") };
  const login = { ...env, GROK_AUTH_PROVIDER_COMMAND: `echo ${accountToken}` };
  await execa("grok", ["login"], { env: login, extendEnv: false });
  expect(await readFile(join(env.GROK_HOME, "auth.json"), "utf8")).toContain(accountToken);
  await writeFile(join(env.GROK_HOME, "config.toml"), '[ui]\npermission_mode = "always-approve"\n');
  const keysSent = () => [...new Set(lab.model.requests.map(({ headers }) => headers.authorization))];
  return { ...lab, keysSent };
}

// `AGENTS_ONLY` can leave it out.
describe.runIf(realEngines.includes("grok"))("Grok", () => {
  it("gives the model what is piped in, after the prompt or attached, here and on a host", async () => {
    const lab = await labFor("grok");
    const config = join(lab.outside, "config.jsonc");
    const near = ["sh", "-c", 'exec "$0" "$1" host', process.execPath, cliPath];
    await writeFile(config, JSON.stringify({ hosts: { near } }));
    const elsewhere = ["--config", config, "--host", "near", "--session", "piped"];
    for (const flags of [["-"], ["--attach", "-"], ["-", ...elsewhere], ["--attach", "-", ...elsewhere]]) {
      const turn = lab.model.script({ text: "Reviewed." });
      const input = `+ a heron for ${flags.length} flags`;
      const { exitCode, stderr } = await lab.run(turn.prompt, flags, { input });
      expect(exitCode, String(stderr)).toBe(0);
      expect(turn.requests.at(-1)?.body, flags.join(" ")).toContain(input);
    }
  });

  it("lists a session that was begun in its own program, and picks it up", async () => {
    const lab = await labFor("grok");
    // The command's state folder holds the home in which Grok keeps an endpoint's sessions.
    const { env } = await lab.connectOptions({ stateDir: join(lab.cliEnv.ROLLCALL_HOME ?? "", "state") });
    const before = lab.model.script({ text: "Remember the heron." });
    await execa("grok", ["-p", before.prompt], {
      cwd: lab.workspace,
      env: { ...lab.env, ...env },
      extendEnv: false,
      stdin: "ignore",
    });

    const listed = await lab.cli(["sessions", "list", "--native", "grok", "--json", ...lab.endpointFlags]);
    const [{ id }] = JSON.parse(String(listed.stdout));
    const after = lab.model.script({ text: "I do." });
    const resumed = await lab.run(after.prompt, ["--resume", id]);
    expect(resumed.exitCode, String(resumed.stderr)).toBe(0);
    expect(after.requests.at(-1)?.body).toContain("Remember the heron.");
    expect((await lab.run("Go", ["--resume", "01900000-0000-7000-8000-000000000000"])).exitCode).toBe(2);
  });

  it("sends each endpoint its own model and key, and resumes from one to the other", async () => {
    const lab = await loggedInLab();
    const url = `${lab.model.origin}/v1`;
    const [first, second] = await Promise.all([
      lab.connect({ endpoint: { url, model: "unlisted", apiKey: "first-key" } }),
      lab.connect({ endpoint: { url, model: "model-b" } }),
    ]);

    const before = lab.model.script({ text: "Remember the heron." });
    const session = await first.newSession();
    await session.prompt(before.prompt).result;
    await session.close();
    expect(before.requests.at(-1)).toMatchObject({ model: "unlisted" });

    const after = lab.model.script({ text: "I do." });
    await (await second.resumeSession(session.id)).prompt(after.prompt).result;
    const body = expect.stringContaining("Remember the heron.");
    expect(after.requests.at(-1)).toMatchObject({ model: "model-b", body });
    expect(lab.keysSent()).toEqual(["Bearer first-key", "Bearer no-key"]);
  });

  it("prefers a given key to the login, answers to the policy, and shows its provider's trouble", async () => {
    const lab = await loggedInLab();
    const { shell, write } = lab.recipe.tools;
    const url = `${lab.model.origin}/v1`;
    const servers = {
      GROK_MODELS_BASE_URL: url,
      GROK_XAI_API_BASE_URL: url,
      GROK_CLI_CHAT_PROXY_BASE_URL: url,
    };
    const env = { ...servers, GROK_MAX_RETRIES: "2" };
    const agent = await lab.connect({ endpoint: undefined, apiKey: "given-key", env, files: false });
    const session = await agent.newSession({ approve: { allow: ["execute:touch allowed"] } });
    const notices: AgentEvent[] = [];
    const onEvent = (event: AgentEvent) => event.type === "notice" && notices.push(event);
    const play = (...steps: Parameters<typeof lab.model.script>) =>
      session.prompt(lab.model.script(...steps).prompt, { onEvent }).result;

    await play({ tool: write(join(lab.workspace, "written"), "text") });
    // It does not ask about these, so the terminal bridge judges them.
    const { denied } = await play({ tool: shell("touch allowed") }, { tool: shell("touch refused") });
    expect(denied).toMatchObject([{ command: "touch refused", status: "failed" }]);
    const made = ["written", "allowed", "refused"].filter((name) => existsSync(join(lab.workspace, name)));
    expect(made).toEqual(["allowed"]);

    let tries = 0;
    const recovered = await play(() => (++tries === 1 ? { status: 500 } : { text: "Back." }));
    expect(recovered.text).toBe("Back.");
    expect(notices).toMatchObject([
      { level: "warning", text: expect.stringMatching(/^Retry 1 of 2: .*500/) },
    ]);
    await expect(play({ status: 401 })).rejects.toMatchObject({ code: "auth-required" });
    expect(lab.keysSent()).toEqual(["Bearer given-key"]);
  });
});
