import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { labFor, realEngines } from "./harness.js";

const engines = ["kimi", "grok"].filter((id) => realEngines.includes(id));

it.runIf(engines.length === 2)("probe finds that Kimi forks and Grok does not", async () => {
  const lab = await labFor("kimi");
  const { stdout, exitCode } = await lab.cli(["probe", "kimi", "grok", "cursor", "--json", "--", "cat"]);
  expect(JSON.parse(stdout)).toMatchObject([
    { engine: "kimi", agent: { version: "2.1.0" }, capabilities: { fork: true } },
    { engine: "grok", agent: { version: "1.0.41" }, capabilities: { fork: false } },
    { engine: "cursor", reachable: false, code: "not-installed" },
    { engine: "cat", reachable: false, code: "protocol" },
  ]);
  expect(exitCode).toBe(4);
  expect(await lab.processes()).toEqual([]);
});

describe.for(engines)("run %s", (id) => {
  it("reads, writes, runs a command and answers", async () => {
    const lab = await labFor(id);
    const { tools } = lab.recipe;
    const [notes, made] = [join(lab.workspace, "notes.txt"), join(lab.workspace, "made.txt")];
    writeFileSync(notes, "The word is heron.\n");
    const turn = lab.model.script(
      { tool: tools.read(notes) },
      { tool: tools.write(made, "written\n") },
      { tool: tools.shell("echo $((6 * 7))-ran") },
      { text: "All three are done." },
    );

    const { stdout, stderr, exitCode } = await lab.run(turn.prompt, ["--approve", "all"]);

    expect(exitCode, stderr).toBe(0);
    expect(stdout).toBe("All three are done.");
    expect(readFileSync(made, "utf8")).toBe("written\n");
    expect(JSON.stringify(turn.requests.map(({ toolResults }) => toolResults))).toMatch(/heron.*42-ran/);
    expect(stderr).toMatch(/✓ .*notes\.txt[^]*✓ .*made\.txt.*\n {2}\+ written[^]*✓ \$ echo[^]*│ 42-ran/);
    expect(await lab.processes()).toEqual([]);
  });

  it("writes nothing with --approve none", async () => {
    const lab = await labFor(id);
    const made = join(lab.workspace, "made.txt");
    const turn = lab.model.script({ tool: lab.recipe.tools.write(made, "written\n") });

    const { stderr } = await lab.run(turn.prompt, ["--approve", "none"]);

    expect(stderr).toMatch(/made\.txt.* denied/);
    expect(existsSync(made)).toBe(false);
  });
});
