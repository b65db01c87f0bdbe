import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { cli } from "../contenders.js";
import { type Contender, race } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

const target = 1.2;

function createProject(root: string, sources: number, installed: number): void {
  function write(path: string, text: string): void {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  write(".gitignore", "node_modules\n");
  write("package.json", JSON.stringify({ scripts: { test: "node --test test/sum.js" } }));
  write("test/sum.js", 'require("node:assert").equal(require("../sum.js")(2, 3), 5);\n');
  write("sum.js", "module.exports = (a, b) => a - b;\n");
  for (let at = 0; at < sources; at++) write(`src/part-${Math.floor(at / 20)}/file-${at}.js`, `// ${at}\n`);
  for (let at = 0; at < installed; at++)
    write(`node_modules/package-${Math.floor(at / 20)}/file-${at}.js`, "");
}

/** The same task in a git work tree, where its check is guarded, and in a plain folder, where it is not. */
async function guarded(
  { rounds = 9, folder }: Conditions,
  sources: number,
  installed: number,
): Promise<string[]> {
  const runs = join(folder, "runs");
  function contenderIn(name: string): Contender {
    const cwd = join(folder, name);
    createProject(cwd, sources, installed);
    const fix = { writeFile: join(cwd, "sum.js"), text: "module.exports = (a, b) => a + b;\n" };
    const { command, args } = scriptedAgent({ prompt: [fix, { say: "Done" }] });
    const flags = ["--cwd", cwd, "--until", `echo >> "${runs}" && npm test`, "--format", "result"];
    return {
      argv: [cli, "run", "Go", ...flags, "--", command, ...args],
      // The benchmark's own folder is inside this repository.
      env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, GIT_CEILING_DIRECTORIES: folder },
      check(stdout) {
        const { outcome, check } = JSON.parse(stdout);
        deepStrictEqual(
          [outcome, check.guarded, readFileSync(runs, "utf8")],
          ["completed", name === "guarded", "\n"],
        );
        rmSync(runs);
        writeFileSync(fix.writeFile, "module.exports = (a, b) => a - b;\n");
      },
    };
  }
  const contenders = { guarded: contenderIn("guarded"), plain: contenderIn("plain") };
  const commit =
    "git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.test commit -qm First";
  execFileSync("sh", ["-c", commit], { cwd: join(folder, "guarded") });

  const samples = await race(contenders, { rounds, folder });
  const [ours = [], plain = []] = Object.keys(contenders).map((name) =>
    samples[name]?.map(({ wall }) => wall),
  );
  const count = (files: number) => files.toLocaleString("en");
  return [
    `${count(sources)} files, and ${count(installed)} installed`,
    `${median(ours).toFixed(0)} ms`,
    `${median(plain).toFixed(0)} ms`,
    judged(medianRatio(ours, plain), target),
    `${target}`,
  ];
}

export const verdict: Table = {
  columns: ["A task with `npm test`, run once", "Guarded", "Unguarded", "Ratio", "Target"],
  rows: {
    verdict: (conditions) => guarded(conditions, 200, 2000),
    "verdict-large": (conditions) => guarded(conditions, 5000, 30_000),
  },
};
