import { join } from "node:path";
import { expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { startPostgres } from "../queue/postgres.js";
import { createRepository } from "../queue/site.js";
import { labFor, realEngines } from "./harness.js";

it.for(realEngines.filter((id) => ["kimi", "claude"].includes(id)))(
  "a sandboxed worker runs %s with its own account, and the batch makes the branch",
  async (id, test) => {
    skipWithoutSandbox(test);
    const [lab, postgres] = await Promise.all([labFor(id, test), startPostgres()]);
    test.onTestFinished(() => postgres.remove());
    const url = await postgres.createDatabase();
    const project = join(lab.outside, "project");
    const git = createRepository(project);
    const { prompt } = lab.model.script({ tool: lab.recipe.tools.shell("echo Second > part/note.txt") });

    const worker = lab.cli(["worker", "--queue", url, "--engine", id, ...lab.endpointFlags]);
    test.onTestFinished(() => void worker.kill("SIGKILL"));
    const flags = ["--until", "grep -q Second part/note.txt", "--approve", "all", "--branch", "second"];
    const batch = lab.cli(["batch", project, "--queue", url, "--engine", id, "--prompt", prompt, ...flags], {
      env: { ROLLCALL_HOME: join(lab.state, "desk"), ROLLCALL_API_KEY: "" },
    });
    test.onTestFinished(() => void batch.kill("SIGKILL"));
    const { stdout, stderr } = await Promise.race([batch, worker]);
    expect(stdout, stderr).toContain("1 of 1 passed");
    expect(git("show", "second:part/note.txt")).toBe("Second\n");
    expect(await postgres.dump(url)).not.toContain(lab.cliEnv.ROLLCALL_API_KEY);
    worker.kill("SIGTERM");
    expect((await worker).exitCode).toBe(0);
    await expect.poll(() => lab.processes(), { timeout: 10_000 }).toEqual([]);
  },
);
