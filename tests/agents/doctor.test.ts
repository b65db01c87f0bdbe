import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execaSync } from "execa";
import { describe, expect, it } from "vitest";
import { labFor, realEngines, skipUnlessReal } from "./harness.js";

/** The harness puts a recent Node first on PATH. The one that started it is still further along. */
const node20 = (process.env.PATH ?? "")
  .split(delimiter)
  .filter((folder) => existsSync(join(folder, "node")))
  .map((folder) => ({
    folder,
    version: execaSync(join(folder, "node"), ["-p", "process.versions.node"]).stdout,
  }))
  .find(({ version }) => version.startsWith("20."));

describe.runIf(realEngines.includes("kimi"))("doctor on the real Kimi", () => {
  it("names the Node that it got and the one that it needs", async ({ skip }) => {
    if (!node20) return skip("There is no Node 20 on PATH.");
    const lab = await labFor("kimi");
    const env = { PATH: [node20.folder, lab.env.PATH].join(delimiter) };
    const { exitCode, stdout } = await lab.cli(["doctor", "kimi"], { env });
    expect(stdout).toContain(
      `needs Node 22.19.0 or later, and got Node ${node20.version} (${node20.folder}/node)`,
    );
    expect(stdout).toMatch(/version +2\.1\.0/);
    expect(exitCode).toBe(4);
  });

  it("gives the login command on a recent Node with no account", async () => {
    const lab = await labFor("kimi");
    const env = { ROLLCALL_API_KEY: undefined, OTHER_API_KEY: "not-for-this-engine" };
    const { exitCode, stdout } = await lab.cli(["doctor", "kimi", "--json"], { env });
    expect(JSON.parse(stdout)).toMatchObject([
      { status: "login-needed", loginCommand: "kimi login", withheld: ["OTHER_API_KEY"] },
    ]);
    expect(exitCode).toBe(5);
  });

  it("lists its models and modes with an endpoint, and asks the model nothing", async () => {
    const lab = await labFor("kimi");
    const { exitCode, stdout } = await lab.cli(["doctor", "kimi", "--json", ...lab.endpointFlags]);
    const [diagnosis] = JSON.parse(stdout);
    expect(diagnosis).toMatchObject({
      status: "ready",
      version: "2.1.0",
      node: { version: process.versions.node },
    });
    expect(diagnosis.models).not.toEqual([]);
    expect(diagnosis.modes).toContainEqual(expect.objectContaining({ id: "plan" }));
    expect(lab.model.requests).toEqual([]);
    expect(exitCode).toBe(0);
  });
});

it.for(["claude", "codex"])(
  "doctor takes %s's own word on its login, and finds the measured version",
  async (id, test) => {
    skipUnlessReal(id, test);
    const lab = await labFor(id);
    const doctor = async (flags: string[], env = {}) =>
      JSON.parse((await lab.cli(["doctor", id, "--json", ...flags], { env })).stdout)[0];
    expect(await doctor([], { ROLLCALL_API_KEY: undefined })).toMatchObject({ status: "login-needed" });
    const withEndpoint = await doctor(lab.endpointFlags);
    expect(withEndpoint).toMatchObject({
      status: "ready",
      login: "ok",
      version: withEndpoint.measuredVersion,
    });
  },
);
