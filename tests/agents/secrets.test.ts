import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { labFor, realEngines } from "./harness.js";

it.each(realEngines.slice(0, 2))(
  "%s inherits no connection string, and what it prints is stored masked",
  async (id) => {
    const lab = await labFor(id);
    const config = join(lab.outside, "config.jsonc");
    writeFileSync(config, JSON.stringify({ engines: { [id]: { env: { OTHER_API_KEY: "config-0451" } } } }));
    writeFileSync(join(lab.workspace, "notes"), "config-0451 hunter2 created_at\n");
    const env = { DB_PASSWORD: "hunter2", DB: "postgres://h/db?password=query-0451", SORT_KEY: "created_at" };
    const transcript = join(lab.outside, "run.jsonl");
    const turn = lab.model.script(
      { tool: lab.recipe.tools.shell("cat notes; env") },
      { text: "It is hunter2." },
    );

    const flags = [
      "--approve",
      "all",
      "--config",
      config,
      "--session",
      "s",
      "--record",
      transcript,
      "--format",
      "json",
    ];
    const { stdout, stderr, exitCode } = await lab.run(turn.prompt, flags, { env });
    expect(exitCode, String(stderr)).toBe(0);
    const seenByModel = turn.requests.flatMap(({ toolResults }) => toolResults).join();
    expect(seenByModel).toContain("config-0451 hunter2");
    expect(seenByModel).not.toContain("query-0451");

    const home = String(lab.cliEnv.ROLLCALL_HOME);
    const log = readdirSync(home, { recursive: true, encoding: "utf8" }).find((name) =>
      /\bs\.jsonl$/.test(name),
    );
    for (const text of [
      stdout,
      readFileSync(join(home, String(log)), "utf8"),
      readFileSync(transcript, "utf8"),
    ]) {
      expect(text).toContain("*** *** created_at");
      expect(text).not.toMatch(/0451|hunter2/);
    }
  },
);
