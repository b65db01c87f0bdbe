import { expect, test } from "vitest";
import { checkDocs } from "../checks/docs/docs.js";
import { packageFiles, workspaceWith } from "./workspace.js";

const fence = (info: string, code: string) => `\`\`\`${info}\n${code}\n\`\`\`\n`;
const faultsOf = (readme: string, others = {}) =>
  checkDocs(workspaceWith({ "README.md": readme, ...others }));

test("checks an example against the built packages, and names the page's line", async () => {
  const example = (option: string) =>
    fence(
      "ts",
      `import { connect } from "@rollcall/acp-client";\nawait connect({ command: "a", ${option} });`,
    );
  expect(await faultsOf(`# Title\n\n${example("args: []")}${example("argv: []")}`)).toEqual([
    expect.stringMatching(/^README\.md:9: error .*'argv'/s),
  ]);
});

test("finds links to missing files and headings", async () => {
  const good = "[a](docs/a.md#the-run-command) [b](#top) [c](https://example.com/absent)";
  const readme = `# Top\n${good}\n[d](docs/b.md)\n[e](docs/a.md#run)\n\n<img src="absent.svg">`;
  expect(await faultsOf(readme, { "docs/a.md": "## The `run` command\n[up](../README.md#top)" })).toEqual([
    "README.md:3: docs/b.md does not exist",
    "README.md:4: docs/a.md has no heading #run",
    "README.md:6: absent.svg does not exist",
  ]);
});

test.each([
  ["rollcall prob", "there is no command prob"],
  ["rollcall sessions delete a", "there is no command delete"],
  ["rollcall --jsno", "probe has no flag --jsno"],
  ["git diff | KEY=1 rollcall run a - --json", "run has no flag --json"],
  ["rollcall run a b \\\n  --format=yaml", "--format cannot be yaml"],
  ["npx -y pnpm@12.30.1 cli engines --all", "engines has no flag --all"],
])("refuses the line %j", async (line, fault) => {
  expect(await faultsOf(fence("sh", line))).toEqual([expect.stringContaining(`README.md:1: ${fault}`)]);
});

test("accepts an agent's own flags, text and comments", async () => {
  const lines = [
    "rollcall # --nothing",
    'rollcall --config a run "use --force" --instructions --terse -- my-agent --acp',
    "rollcall sessions list --json | jq --raw-output .",
    "cd rollcall && npm install -g @rollcall/cli --force",
  ];
  expect(await faultsOf(fence("sh", lines.join("\n")))).toEqual([]);
});

test("wants an example that is run in each package's README, and what it prints", async () => {
  const packages = {
    ...packageFiles("a", {}, { "README.md": fence("sh", "rollcall # => demo") }),
    ...packageFiles("b", {}, { "README.md": fence("sh run", "rollcall") }),
    ...packageFiles("c", {}, { "README.md": fence("sh run", "rollcall # => demo") }),
  };
  expect(await faultsOf("", packages)).toEqual([
    "packages/a/README.md: has no example marked `run`",
    expect.stringMatching(/^packages\/b\/README\.md:1: is run, but/),
  ]);
});
