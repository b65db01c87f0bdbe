import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { connectOptions, grok, kimi } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";

describe.each([
  { profile: kimi, variable: "KIMI_CODE_HOME", plan: "sessions/work/s1/agents/main/plans/heron.md" },
  { profile: grok, variable: "GROK_HOME", plan: "sessions/%2Fwork/s1/plan.md" },
])("the plan files of $profile.label", ({ profile, variable, plan }) => {
  it("are its plans alone, in its own home, also behind a link", async () => {
    const folder = temporaryFolder();
    const [home, link] = [join(folder, "home"), join(folder, "link")];
    mkdirSync(home);
    symlinkSync(home, link, "junction");
    const { dialect } = await connectOptions(profile, { env: { [variable]: link } });
    const candidates = [plan, "config.toml", "auth.json", `${plan}.sh`, `../${plan}`, `../home2/${plan}`];
    expect(candidates.filter((path) => dialect?.isPlanFile?.(join(home, path)))).toEqual([plan]);
  });
});
