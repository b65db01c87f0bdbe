import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { capabilityNames } from "@rollcall/acp-client";
import { type EngineProfile, engines } from "@rollcall/engine-profiles";
import { afterAll, it } from "vitest";
import { checkNames, type EngineReport } from "../../packages/acp-verify/src/index.js";
import { auditFrames, type Entry } from "../../packages/acp-verify/src/schema/audit.js";
import { verifyEngine } from "../../packages/acp-verify/src/verify.js";
import { chosenEngines, labFor } from "./harness.js";

const output = fileURLToPath(new URL("../../.agents", import.meta.url));
const checks = process.env.AGENTS_CHECKS?.split(",") ?? checkNames;
const speakV2 = ["claude", "codex"];

const profiles = engines.filter(({ id }) => chosenEngines.includes(id));
const runs = profiles.flatMap((profile) =>
  (speakV2.includes(profile.id) ? [1, 2] : [1]).map((version) => ({ id: profile.id, profile, version })),
);

/** By check, the limits under which it is absent. */
const excuses: Record<string, string[]> = {
  deniedMcp: ["no-mcp"],
  mcpRule: ["no-mcp"],
  mcpStdio: ["no-stdio-mcp", "no-mcp"],
  subagentPolicy: ["no-subagents"],
  thoughts: ["no-thoughts"],
  tools: ["no-mcp"],
  unknownModel: ["any-model"],
  usage: ["no-usage"],
};

/** A check must be verified, unless the profile itself says otherwise. */
function acceptable(check: string, { capabilities, limits = [] }: EngineProfile): string[] {
  const capability = capabilityNames.find((name) => name === check);
  // Only a capability may be known to be broken. Nothing excuses a denied command that runs, or a hidden 401.
  if (capability && limits.some(({ id }) => id === `broken-${check}`)) return ["broken"];
  if (capability)
    return capabilities[capability] ? ["verified", "unadvertised"] : ["verified", "unadvertised", "absent"];

  return limits.some(({ id }) => excuses[check]?.includes(id)) ? ["absent"] : ["verified"];
}

function readFrames(file: string): Entry[] {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line) as Entry);
}

const reports = new Map<(typeof runs)[number], EngineReport>();

afterAll(() => {
  for (const [index, file] of ["verify.json", "verify-v2.json"].entries()) {
    const rows = runs.filter(({ version }) => version === index + 1).flatMap((run) => reports.get(run) ?? []);
    writeFileSync(join(output, file), `${JSON.stringify(rows, null, 2)}\n`);
  }
});

for (const run of runs) {
  it.concurrent(`${run.id} passes every check over v${run.version}`, { timeout: 600_000 }, async ({
    expect,
  }) => {
    const transcripts = join(output, "transcripts", `v${run.version}`);
    rmSync(join(transcripts, run.id), { recursive: true, force: true });
    const report = await verifyEngine(run.profile, { protocolVersion: run.version, checks, transcripts });
    reports.set(run, report);

    expect(report.unreachable).toBeUndefined();
    expect(report.protocolVersion).toBe(run.version);
    expect(Object.keys(report.checks)).toHaveLength(checks.length);
    const failures = Object.entries(report.checks)
      .filter(([check, { status }]) => !acceptable(check, run.profile).includes(status))
      .map(([check, { status, evidence }]) => `${check} is ${status}: ${evidence}`);
    expect.soft(failures).toEqual([]);

    const files = Object.keys(report.checks).map((check) => join(transcripts, run.id, `${check}.jsonl`));
    const sent = auditFrames(files.flatMap(readFrames), "out");
    expect(sent.faults, "the frames that we sent").toEqual([]);
    expect(sent.checked).toBeGreaterThan(0);
  });
}

for (const id of chosenEngines) {
  const version = speakV2.includes(id) ? 2 : 1;
  it.concurrent(`${id} speaks v${version} to a command that offers v2, which fails on a 401 after a tool call`, async ({
    expect,
    onTestFinished,
  }) => {
    const lab = await labFor(id, { onTestFinished });
    const [record, file] = [join(lab.root, "turn.jsonl"), join(lab.workspace, "notes.txt")];
    writeFileSync(file, "A line of notes\n");
    const { prompt, requests } = lab.model.script({ tool: lab.recipe.tools.read(file) }, { status: 401 });
    const { exitCode, stderr } = await lab.run(prompt, ["--protocol", "2", "--record", record]);
    expect(requests.flatMap(({ toolResults }) => toolResults).join(), stderr).toContain("A line of notes");
    expect(exitCode, stderr).toBeOneOf([1, 5]);

    const frames = readFrames(record);
    const answer = frames.find(({ dir, frame }) => dir === "in" && "result" in Object(frame));
    expect([frames[0], answer]).toMatchObject([
      { frame: { params: { protocolVersion: 2 } } },
      { frame: { result: { protocolVersion: version } } },
    ]);
    expect(auditFrames(frames, "out").faults).toEqual([]);
  });
}
