import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startMcpServer } from "../../packages/acp-verify/src/mcp/server.js";
import { labFor, skipUnlessReal } from "./harness.js";
import { ownSettings } from "./own-settings.js";

it("gemini asks before uniq overwrites a file, and keeps the user's own policies", async (test) => {
  skipUnlessReal("gemini", test);
  const lab = await labFor("gemini");
  const { url = "", model = "" } = lab.options.endpoint ?? {};
  const noListing =
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "ls"\ndecision = "deny"\npriority = 1\n';
  mkdirSync(join(lab.home, ".gemini/policies"), { recursive: true });
  const files = { ...ownSettings.gemini?.(url, model).files, ".gemini/policies/mine.toml": noListing };
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(lab.home, name), typeof content === "string" ? content : JSON.stringify(content));
  for (const name of ["a", "b"]) writeFileSync(join(lab.workspace, name), `${name}\n`);

  const session = await (await lab.connect({ endpoint: undefined, env: lab.env })).newSession();
  const told: unknown[] = [];
  for (const line of ["uniq b a", "cat b | uniq - a", "ls", "cat b"]) {
    const { prompt, requests } = lab.model.script({ tool: lab.recipe.tools.shell(line) });
    const { denied } = await session.prompt(prompt).result;
    told.push(denied.length > 0 ? "asked" : requests.at(-1)?.toolResults.join());
  }
  expect(told).toEqual([
    "asked",
    "asked",
    expect.stringMatching(/denied/i),
    expect.stringContaining("Output: b"),
  ]);
  expect(readFileSync(join(lab.workspace, "a"), "utf8")).toBe("a\n");
});

it("gemini is refused an MCP server in a folder that it does not trust, and starts it in one that it does", async (test) => {
  skipUnlessReal("gemini", test);
  const lab = await labFor("gemini");
  const notes = { secret: "a note", listed: false, called: false };
  const server = await startMcpServer("notes", "http", notes);
  onTestFinished(() => server.close());
  const open = async () =>
    (await lab.connect({ env: { GEMINI_CLI_TRUST_WORKSPACE: undefined } })).newSession({
      mcpServers: [server.entry],
    });
  await expect(open()).rejects.toThrow("does not trust");

  mkdirSync(join(lab.home, ".gemini"), { recursive: true });
  writeFileSync(
    join(lab.home, ".gemini/trustedFolders.json"),
    JSON.stringify({ [lab.outside]: "TRUST_PARENT" }),
  );
  await (await open()).prompt(lab.model.script({ text: "Hello." }).prompt).result;
  expect(notes.listed).toBe(true);
});

it("copilot gives an answer that starts like one of its errors, and still fails on a real one", async (test) => {
  skipUnlessReal("copilot", test);
  const lab = await labFor("copilot");
  const session = await (await lab.connect()).newSession();
  const text = "Error: no such file";
  expect(await session.prompt(lab.model.script({ text }).prompt).result).toMatchObject({
    outcome: "completed",
    text,
  });
  await expect(session.prompt(lab.model.script({ status: 400 }).prompt).result).rejects.toThrow("400");
});
