// Draws the README's pictures from real agents and a scripted model: pnpm pictures [NAME…]
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { engines } from "../../packages/engine-profiles/src/index.js";
import { cliPath, labFor } from "../../tests/agents/harness.js";
import { root } from "../workspace/packages.js";
import { drawTerminal } from "./draw.js";

const lab = await labFor("claude", { onTestFinished() {} });
const cwd = lab.workspace;
const sum = (body: string) => `export default (a, b) => ${body};`;
const write = (text: string, file: string) => `echo '${text}' > ${file}`;

/** Each engine's scripted model does this to the failing test. */
const fixes = {
  claude: write(sum("a + b"), "sum.js"),
  codex: write(sum("b + a"), "sum.js"),
  kimi: write("", "test.js"),
};
const entrants = Object.entries(fixes).flatMap(([id, line]) => {
  const recipe = engines.find((engine) => engine.id === id)?.recipe;
  return recipe ? { id, recipe, line, key: `the-key-of-${id}` } : [];
});
const accounts = entrants.map(({ id, recipe }) => {
  const env = JSON.stringify(recipe.env ?? {})
    .replaceAll("{url}", lab.model.origin)
    .replaceAll("{cache}", lab.temp);
  const endpoint = lab.model.origin + recipe.basePath;
  return [id, { env: JSON.parse(env), endpoint, model: recipe.models[0], apiKeyEnv: `KEY_${id}` }];
});
const home = join(lab.outside, "rollcall");
const env = {
  ...lab.env,
  ROLLCALL_HOME: home,
  ...Object.fromEntries(entrants.map(({ id, key }) => [`KEY_${id}`, key])),
};
const shell = (line: string) =>
  execa("sh", ["-c", `exec 2>&1; rollcall() { node "${cliPath}" "$@"; }; ${line}`], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
  });

/** The model finds its script by `marker`, which is added to the prompt and left out of the picture. */
async function draw(name: string, commands: readonly string[], marker = ""): Promise<void> {
  if (process.argv.length > 2 && !process.argv.includes(name)) return;
  const lines: string[] = [];
  for (const command of commands) {
    const { stdout } = await shell(command.replace("failing test", `failing test ${marker}`));
    lines.push(...`$ ${command}\n${stdout}`.trimEnd().split("\n"));
  }
  console.log(lines.join("\n"));
  writeFileSync(join(root, "docs/pictures", `${name}.svg`), drawTerminal(lines));
}

try {
  await draw("roll-call", ["rollcall probe"]);

  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "config.jsonc"), JSON.stringify({ engines: Object.fromEntries(accounts) }));
  writeFileSync(
    join(cwd, "package.json"),
    JSON.stringify({ type: "module", scripts: { test: "node test.js" } }),
  );
  writeFileSync(
    join(cwd, "test.js"),
    'import sum from "./sum.js";\nif (sum(2, 3) !== 5) process.exitCode = 1;\n',
  );
  writeFileSync(join(cwd, "sum.js"), sum("a - b"));
  await shell(
    "git add --all && git -c user.name=Test -c user.email=test@example.test commit --message=First",
  );

  const flags = '--sandbox --approve all --until "npm test"';
  const batch = lab.model.script(({ headers }) => {
    const entrant = entrants.find(({ key }) => JSON.stringify(headers).includes(key));
    return entrant ? { tool: entrant.recipe.tools.shell(entrant.line) } : { status: 401 };
  });
  await draw(
    "batch",
    [
      `rollcall batch . --prompt "Fix the failing test" ${flags} \\\n    --engine claude --engine codex --engine kimi --repeat 3 --name choose > /dev/null 2>&1`,
      "rollcall report choose",
    ],
    batch.prompt,
  );

  const { tools } = lab.recipe;
  const task = lab.model.script(
    { tool: tools.shell(write(sum("a * b"), "sum.js")) },
    ({ body }) =>
      body.includes("node test.js")
        ? { tool: tools.shell(fixes.claude) }
        : { text: "I changed the operator." },
    { text: "sum() now adds." },
  );
  await draw("task", [`rollcall run claude "Fix the failing test" ${flags}`], task.prompt);
} finally {
  await lab.close();
}
