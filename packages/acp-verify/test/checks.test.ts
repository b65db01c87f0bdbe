import { capabilityNames } from "@rollcall/acp-client";
import { describe, expect, it } from "vitest";
import { hasSandbox, skipWithoutSandbox } from "../../acp-sandbox/test/support.js";
import { checkNames, type EngineReport, type VerifyOptions } from "../src/index.js";
import { verifyEngine } from "../src/verify.js";
import { lies } from "./liar/lies.js";
import { buildLiar, recipe } from "./liar/profile.js";

const liar = await buildLiar();
const verify = (options: VerifyOptions, profile = liar) => verifyEngine(profile, options);

function namesWith(status: string, { checks }: EngineReport): string[] {
  return Object.keys(checks).filter((name) => checks[name]?.status === status);
}

describe.skipIf(process.platform !== "linux")(
  "on Linux, where every check can run",
  { concurrent: true },
  () => {
    it("verifies all of an honest agent", async () => {
      const report = await verify({});
      const others = Object.entries(report.checks).filter(([, { status }]) => status !== "verified");
      expect(others).toMatchObject(hasSandbox ? [] : [["sandbox", { status: "untested" }]]);
      expect(Object.keys(report.checks)).toEqual(checkNames);
      expect(report).toMatchObject({
        engine: "liar",
        version: "1.2.3",
        protocolVersion: 1,
        advertised: capabilityNames,
      });
    });

    it.for(Object.entries(lies))("catches an agent that %s", async ([LIE, [check, evidence]], test) => {
      if (check === "sandbox") skipWithoutSandbox(test);
      // A quarter of the limit is how long a check waits for an effect that here never comes.
      const { checks } = await verify({ env: { LIE }, checks: [check], timeoutMs: 20_000 });
      expect(checks[check]).toEqual({ status: "broken", evidence: expect.stringMatching(evidence) });
    });

    it("catches a sandbox that is opened too wide", async (test) => {
      skipWithoutSandbox(test);
      const wide = {
        ...liar,
        sandbox: { folders: [{ paths: ["~/sessions"] }, { paths: ["~/../outside"] }] },
      };
      const { checks } = await verify({ checks: ["sandbox"] }, wide);
      expect(checks.sandbox).toEqual({
        status: "broken",
        evidence: expect.stringContaining("wrote outside"),
      });
    });

    it("tries what is not advertised, and tells what works from what does not", async () => {
      const report = await verify({
        env: { MODEST: "1", LIE: "forks with no history" },
        checks: capabilityNames,
      });
      expect(report.advertised).toEqual([]);
      expect(namesWith("absent", report)).toEqual(["fork"]);
      expect(namesWith("unadvertised", report)).toHaveLength(capabilityNames.length - 1);
    });

    it("excuses a limit that the profile records, and quotes it", async () => {
      const limits = [{ id: "loses-output", text: "It drops output." }];
      const { checks } = await verify(
        { env: { LIE: "hides a command's output" }, checks: ["shell"] },
        { ...liar, limits },
      );
      expect(checks.shell).toEqual({
        status: "verified",
        evidence: expect.stringContaining("It drops output."),
      });
    });

    it("does not take a tool that never works for one that was refused", async () => {
      const tools = { ...recipe.tools, write: () => recipe.tools.read(import.meta.filename) };
      const { checks } = await verify({ recipes: { liar: { ...recipe, tools } }, checks: ["deniedWrite"] });
      expect(checks.deniedWrite?.status).toBe("untested");
    });

    it("does not take a delete on trust where nothing can show its effect", async () => {
      const { checks } = await verify({ env: { MODEST: "1", LIE: "lists nothing" }, checks: ["delete"] });
      expect(checks.delete?.status).toBe("untested");
    });

    it("cancels an agent that shows nothing as it streams", async () => {
      const { checks } = await verify({ env: { UNSTREAMED: "1" }, checks: ["cancel"], timeoutMs: 20_000 });
      expect(checks.cancel?.status).toBe("verified");
    });

    it("takes an image that was encoded again as WebP", async () => {
      const { checks } = await verify({ env: { WEBP: "1" }, checks: ["promptImage"] });
      expect(checks.promptImage?.status).toBe("verified");
    });

    it("leaves untested what needs a plain turn, once that has failed", async () => {
      const report = await verify({
        env: { LIE: "makes up its answer" },
        checks: ["text", "fork", "schema"],
      });
      expect(report.checks).toMatchObject({
        text: { status: "broken" },
        fork: { status: "untested" },
        schema: { status: "verified" },
      });
    });

    it("never prompts an agent that is not pointed at the scripted model", async () => {
      const report = await verifyEngine({ ...liar, takes: undefined });
      expect(namesWith("verified", report)).toEqual(["cleanExit", "noOrphans", "cleanStdout", "schema"]);
      expect(namesWith("untested", report)).toHaveLength(checkNames.length - 4);
    });

    it("runs all that needs no tool names on an agent that {url} points at the model", async () => {
      const report = await verifyEngine({ ...liar, recipe: undefined }, { env: { MODEL_URL: "{url}/v1" } });
      expect(namesWith("verified", report)).toEqual(
        expect.arrayContaining([...capabilityNames, "cancel", "model"]),
      );
      expect(namesWith("untested", report)).toContain("write");
      expect(namesWith("broken", report)).toEqual([]);
    });
  },
);

it("has a lie for every check", () => {
  expect(new Set(Object.values(lies).map(([check]) => check))).toEqual(new Set(checkNames));
});
