import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { labFor } from "./harness.js";

const guide = readFileSync(new URL("../../docs/verify-your-agent.md", import.meta.url), "utf8");
const checks = ["read", "write", "edit", "shell", "deniedWrite", "deniedCommand", "model"];

it("runs the tool checks on Kilo with the guide's recipe, and no profile", async ({ skip }) => {
  skip(!(process.env.AGENTS_ONLY?.split(",").includes("kilo") ?? true), "AGENTS_ONLY leaves out kilo");
  // Any lab will do as a place to run the command in.
  const lab = await labFor("grok");
  writeFileSync(join(lab.workspace, "recipe.jsonc"), /```jsonc\n(.*?)```/s.exec(guide)?.[1] ?? "");
  const flags = ["--json", "--recipe", "recipe.jsonc", ...checks.flatMap((name) => ["--check", name])];
  const { stdout, stderr } = await lab.cli(["verify", ...flags, "--", "kilo", "acp"]);
  const verified = Object.fromEntries(checks.map((name) => [name, { status: "verified" }]));
  expect(JSON.parse(stdout), stderr).toMatchObject([{ checks: verified }]);
});
