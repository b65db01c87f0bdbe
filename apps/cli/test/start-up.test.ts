import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { cliPath, rollcall, scratch } from "./rollcall.js";

/** A phrase from each part of the bundle that is costly to load. */
const heavy = {
  prompts: "Decline to answer",
  marked: "Infinite loop on byte",
  clack: "to navigate",
  "the JSONC parser": "InvalidCommentToken",
  conversations: "cannot name a conversation",
  tasks: "needs a git work tree",
  "the checks": "Verification was aborted",
  "network agents": "Redirects are never followed",
  aimock: "No fixture matched",
  ajv: "must NOT have additional properties",
  "the schemas": "x-side",
  "all of zod": "cannot be represented in JSON Schema",
};

const hooks = `import { appendFileSync } from "node:fs";
export function load(url, context, next) {
  if (url.startsWith("file:")) appendFileSync("loaded.txt", url + "\\n");
  return next(url, context);
}`;
const preload = 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);';

function partsIn(files: readonly string[]): string[] {
  const code = files.map((file) => readFileSync(file, "utf8")).join("\n");
  return Object.entries(heavy).flatMap(([name, phrase]) => (new RegExp(phrase).test(code) ? [name] : []));
}

it("can tell each heavy part in the bundle", () => {
  const dist = dirname(cliPath);
  const files = readdirSync(dist).filter((name) => name.endsWith(".js"));
  expect(partsIn(files.map((name) => join(dist, name)))).toEqual(Object.keys(heavy));
});

async function filesLoadedBy(args: string[]): Promise<string[]> {
  const cwd = scratch({ "hooks.mjs": hooks, "preload.mjs": preload });
  const { exitCode } = await rollcall(args, { cwd, env: { NODE_OPTIONS: "--import ./preload.mjs" } });
  const loaded = readFileSync(join(cwd, "loaded.txt"), "utf8")
    .trim()
    .split("\n")
    .map((url) => fileURLToPath(url));
  expect(exitCode).toBe(0);
  expect(loaded).toContain(cliPath);
  return loaded;
}

const run = ["run", "demo", "/about", "--model", "instant"];

it("starts the agent before it loads the larger part of the client", async () => {
  const files = await filesLoadedBy(run);
  const placeOf = (text: string) => files.findIndex((file) => readFileSync(file, "utf8").includes(text));
  const greeting = files.findIndex((file) => basename(file).startsWith("greet-"));
  expect(greeting).toBeGreaterThan(0);
  expect(placeOf("session/set_config_option")).toBeGreaterThanOrEqual(greeting);
});

it.for([["probe", "demo"], run])("%s loads none of them", async (args) => {
  expect(partsIn(await filesLoadedBy(args))).toEqual([]);
});

it("loads one copy of zod for a turn", async () => {
  const code = (await filesLoadedBy(run)).map((file) => readFileSync(file, "utf8")).join("\n");
  expect(code.match(/Encountered Promise during synchronous parse/g)).toHaveLength(1);
});
