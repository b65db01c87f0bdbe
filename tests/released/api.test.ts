import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { commandSurface } from "../../scripts/checks/api/command-surface.js";
import { checkCommandLines } from "../../scripts/checks/docs/command-lines.js";
import { checkExampleTypes, linkWorkspace } from "../../scripts/checks/docs/example-types.js";
import type { Example } from "../../scripts/checks/docs/pages.js";
import { exampleFaults } from "../../scripts/release/as-user.js";
import { typeErrors } from "../../scripts/workspace/type-check.js";
import { readFixture, runInProject, userProject } from "./project.js";

const program = readFileSync(new URL("program.ts", import.meta.url), "utf8");
const examples: Example[] = JSON.parse(readFixture("17160e2", "examples.json"));
const server = Object.fromEntries(
  ["server.js", "page.js", "index.html"].map((name) => [name, readFixture("17160e2", `server/${name}`)]),
);

it("still compiles the released docs' examples, and parses their command lines", async () => {
  expect([...checkCommandLines(examples), ...(await checkExampleTypes(examples))]).toEqual([]);
});

it("still runs those of their programs that say what they print", async () => {
  const user = { project: userProject(), nodeBin: dirname(process.execPath) };
  linkWorkspace(user.project);
  const programs = examples.filter(({ language, runs }) => language === "ts" && runs);
  expect(programs.length).toBeGreaterThan(10);
  expect((await Promise.all(programs.map((example) => exampleFaults(user, example)))).flat()).toEqual([]);
});

it("still compiles and runs a program of the first release", async () => {
  const project = userProject({ "program.js": transformSync(program, { loader: "ts" }).code });
  expect(await typeErrors(project, { "program.ts": program })).toEqual([]);
  expect(await runInProject(project, ["program.js"])).toBe("Everything worked");
});

it("still compiles the released example server, which takes a prompt and an approval", async () => {
  const project = userProject(server);
  expect(await typeErrors(project, { "server.js": server["server.js"] ?? "" })).toEqual([]);
  const env = { HOME: project, ROLLCALL_HOME: join(project, "home") };
  const running = execa(process.execPath, ["server.js"], { cwd: project, env, reject: false });
  onTestFinished(async () => {
    running.kill("SIGINT");
    await running;
  });
  const [line] = await Promise.race([once(running.stdout, "data"), running.then(({ stderr }) => [stderr])]);
  const { origin, hash } = new URL(String(line).trim());
  const call = (path: string, body?: string) =>
    fetch(`${origin}${path}token=${hash.slice(1)}`, body ? { method: "POST", body } : {});

  expect((await call("/view.js?")).status).toBe(200);
  await call("/prompt?", "Tidy the README");
  let seen = "";
  let asked: string | undefined;
  for await (const chunk of (await call("/events?")).body ?? []) {
    seen += Buffer.from(chunk).toString();
    if (seen.includes("turn-ended")) break;
    if (asked) continue;
    asked = /"request":\{"id":"(\w+)"/.exec(seen)?.[1];
    if (asked) await call(`/answer?id=${asked}&`, "allow");
  }
  expect(seen).toContain('"decision":"allow"');
});

it("still has every command, flag, choice and exit code", () => {
  const today = new Set(promisesIn(commandSurface()));
  const promised = promisesIn(readFixture("17160e2", "commands.txt"));
  expect(promised).toContain("rollcall run --format json");
  expect(promised.filter((promise) => !today.has(promise))).toEqual([]);
});

/** One line for each thing that a script can rely on. What help calls a value is not among them. */
function promisesIn(surface: string): string[] {
  return surface.split("\n\n").flatMap((block) => {
    const [heading = "", ...lines] = block.trim().split(/\n +/);
    const command = heading.replace(/ [[<].*/, "");
    const promises = lines.flatMap((line) => {
      const [, flag, value, notes = ""] = /^(--\S+)( <.*>)?(.*)$/.exec(line) ?? [];
      if (!flag) return [line];
      return [
        value ? `${flag} VALUE` : flag,
        ...(notes.match(/[\w-]+/g) ?? []).map((note) => `${flag} ${note}`),
      ];
    });
    return [command, ...promises.map((promise) => `${command} ${promise}`)];
  });
}
