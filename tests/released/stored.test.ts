import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { writeFiles } from "../../scripts/workspace/files.js";
import { readFixture, releases, runInProject, userProject } from "./project.js";

const cli = "node_modules/@rollcall/cli/dist/rollcall.js";

/** Evaluates an expression in a user's project, with a package's exports as `library`. */
async function evaluate(
  files: Record<string, string>,
  specifier: string,
  expression: string,
): Promise<unknown> {
  const code = `import * as library from "${specifier}"; console.log(JSON.stringify(${expression}));`;
  return JSON.parse(await runInProject(userProject({ ...files, "main.js": code }), ["main.js"]));
}

it.for(releases)("shows a conversation of %s whole, and continues it", async (release) => {
  const project = userProject();
  const [conversation, file] = release === "49c1184" ? ["Second", "+second"] : ["Old", "+old"];
  const log = `home/state/conversations/${file}.jsonl`;
  const moved = (name: string) =>
    readFixture(release, name).replaceAll("/srv/app", project.replaceAll("\\", "\\\\"));
  writeFiles(project, { [log]: moved("conversation.jsonl") });
  const show = async () =>
    JSON.parse(await runInProject(project, [cli, "sessions", "show", conversation, "--json"]));

  const expected = JSON.parse(moved("conversation.read.json"));
  expect(await show()).toMatchObject(expected);

  await runInProject(project, [cli, "run", "And now?", "--session", conversation, "--model", "instant"]);
  expect((await show()).turns).toMatchObject([
    ...expected.turns,
    { prompt: "And now?", outcome: "completed" },
  ]);
  expect(readFileSync(join(project, log), "utf8")).toContain(moved("conversation.jsonl"));
});

it("reads a config of 49c1184", async () => {
  const files = { "config.jsonc": readFixture("49c1184", "config.jsonc") };
  const setup = await evaluate(
    files,
    "@rollcall/acp-host/setup",
    'await library.loadSetup({ config: "config.jsonc" })',
  );
  const engines = [
    {
      id: "my-agent",
      label: "My Agent",
      command: "my-agent",
      args: ["--acp"],
      env: { LOG: "warn" },
      passEnv: ["MY_*"],
      capabilities: { fork: true },
      protocolVersion: 1,
      bridges: { terminal: false },
      timeouts: { idleMs: 0, initializeMs: 5000 },
    },
    { id: "kimi-next", label: "Kimi Next", command: "/opt/kimi-next/bin/kimi", args: ["acp"] },
    { id: "grok", origin: "config", args: ["agent", "stdio"] },
  ];
  expect(setup).toMatchObject({
    defaults: {
      engine: "my-agent",
      approve: { allow: ["edit:src/**", "execute:npm test *"], deny: ["execute:git push"] },
    },
    engines: expect.arrayContaining(engines.map((engine) => expect.objectContaining(engine))),
    hosts: { box: ["ssh", "box"] },
    problems: [],
  });
});

it("reads a config that 17160e2 wrote", async () => {
  const files = { "config.jsonc": readFixture("17160e2", "config.jsonc") };
  const expression = '(await library.loadSetup({ config: "config.jsonc" })).engine("my-agent")';
  expect(await evaluate(files, "@rollcall/acp-host/setup", expression)).toMatchObject({
    label: "My Agent",
    command: "my-agent",
    args: ["--acp"],
    env: { LOG: "warn" },
  });
});

it("reads a recipe as 17160e2 did", async () => {
  const files = { "recipe.jsonc": readFixture("17160e2", "recipe.jsonc") };
  const recipe = await evaluate(files, "@rollcall/acp-verify", 'await library.readRecipe("recipe.jsonc")');
  expect(recipe).toMatchObject(JSON.parse(readFixture("17160e2", "recipe.read.json")));
});

it.for(releases)("reads a baseline of %s", async (release) => {
  const files = { "baseline.json": readFixture(release, "baseline.json") };
  const baseline = await evaluate(
    files,
    "@rollcall/acp-verify",
    'await library.readBaseline("baseline.json")',
  );
  expect(baseline).toMatchObject(JSON.parse(readFixture(release, "baseline.read.json")));
});

it.for(releases)("replays a transcript of %s, with the JSON result that it gave then", async (release) => {
  const code = `import { replayAgent } from "@rollcall/acp-testkit";
    console.log(JSON.stringify(replayAgent("transcript.jsonl")));`;
  const project = userProject({
    "transcript.jsonl": readFixture(release, "transcript.jsonl"),
    "main.js": code,
  });
  const { command, args } = JSON.parse(await runInProject(project, ["main.js"]));
  const flags = ["--approve", "edits", "--model", "instant", "--format", "json"];
  const output = await runInProject(project, [cli, "run", "Look around", ...flags, "--", command, ...args]);
  const result = readFixture(release, "transcript.result.json").replaceAll(
    "/srv/app",
    project.replaceAll("\\", "\\\\"),
  );
  expect(JSON.parse(output.split("\n").at(-1) ?? "")).toMatchObject(JSON.parse(result));
});
