import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { writeFiles } from "../workspace/files.js";
import { root } from "../workspace/packages.js";
import { runAsUser } from "./as-user.js";
import { npmInstall } from "./tarballs.js";

const imports = {
  "acp-client": "connect",
  "acp-runtime": "createRuntime",
  "acp-task": "runTask, defineTool",
  "acp-testkit": "scriptedAgent",
  "engine-profiles": "defineEngine",
};

/** A turn whose command is judged by a rule, a conversation that comes back, and a task with a tool and typed output. */
const body = `
async function main() {
  const permission = { toolCallId: "1", kind: "execute", rawInput: { command: "npm test | tail" } };
  const agent = await connect(scriptedAgent({ prompt: [{ permission }, { say: "{{answer}}" }] }));
  const session = await agent.newSession({ approve: { allow: ["execute:npm test", "execute:tail"] } });
  const turn = await session.prompt("Test").result;
  await agent.close();

  const engines = [defineEngine({ id: "echo", ...scriptedAgent({ capabilities: ["resume"] }) })];
  let said;
  for (const text of ["one", "two"]) {
    const runtime = createRuntime({ stateDir: "state", engines });
    said = await (await runtime.open("talk", { engine: "echo" })).prompt(text).result;
    await runtime.close();
  }

  const { output } = await runTask({
    engine: scriptedAgent({
      capabilities: ["mcpHttp"],
      prompt: [{ tool: "find", server: "rollcall" }, { say: '{ "found": "{{answer.output}}" }' }],
    }),
    prompt: "Find it",
    tools: { find: defineTool({ description: "Finds it", run: () => "here" }) },
    output: { type: "object", required: ["found"] },
  });
  console.log(turn.text, said.text, output.found);
}
main();
`;
const expected = "allow two here";

function program(load: (names: string, from: string) => string): string {
  return (
    Object.entries(imports)
      .map(([name, names]) => load(`{ ${names} }`, `"@rollcall/${name}"`))
      .join("\n") + body
  );
}

/** As docs/runtimes.md has it. The testkit starts a file of its own, so it stays outside. */
async function bundle(project: string, format: "esm" | "cjs"): Promise<string> {
  const outfile = join(project, format === "esm" ? "bundle.mjs" : "bundle.cjs");
  const forEsm =
    'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);';
  await build({
    entryPoints: [join(project, "program.mjs")],
    outfile,
    format,
    bundle: true,
    platform: "node",
    external: ["@rollcall/acp-sandbox", "@rollcall/acp-testkit"],
    banner: { js: format === "esm" ? forEsm : "" },
    logLevel: "error",
  });
  return outfile;
}

/** The Bun that came with the real agents, or else one installed for this check. */
async function findBun(project: string): Promise<string> {
  const withAgents = join(root, ".agents/node_modules/.bin/bun");
  if (existsSync(withAgents)) return withAgents;
  await npmInstall(join(project, "bun"), ["bun@1.5.0"]);
  return join(project, "bun/node_modules/.bin/bun");
}

/** Runs one program under Bun, from CommonJS and as bundles, in a project that has every package installed. */
export async function checkRuntimes(project: string): Promise<string[]> {
  writeFiles(project, {
    "program.mjs": program((names, from) => `import ${names} from ${from};`),
    "program.cjs": program((names, from) => `const ${names} = require(${from});`),
  });
  const node = process.execPath;
  const runs = {
    Bun: [await findBun(project), join(project, "program.mjs")],
    CommonJS: [node, join(project, "program.cjs")],
    "an ESM bundle": [node, await bundle(project, "esm")],
    "a CommonJS bundle": [node, await bundle(project, "cjs")],
  };
  const faults: string[] = [];
  for (const [name, [command = "", ...args]] of Object.entries(runs)) {
    const printed = await runAsUser({ project, nodeBin: dirname(node) }, command, args).catch(String);
    if (printed !== expected) faults.push(`${name} did not print "${expected}", but:\n${printed}`);
  }
  return faults;
}
