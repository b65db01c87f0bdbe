import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { connectOptions, defineEngine, engines } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";

const apiKey = "a-key-that-stays-off-the-disk";

const engine = defineEngine({
  id: "homely",
  command: "homely",
  takes: { apis: ["responses"] },
  launch: async ({ endpoint, privateHome, settingsFile }) => ({
    env: {
      HOME: await privateHome({ "config/base.toml": "updates = false" }),
      SETTINGS: await settingsFile("model.txt", endpoint?.model ?? ""),
    },
  }),
});

async function launch(stateDir: string | undefined, model: string) {
  const { env } = await connectOptions(engine, {
    stateDir,
    endpoint: { url: "http://127.0.0.1:1", model, apiKey },
  });
  return { home: env?.HOME ?? "", settings: env?.SETTINGS ?? "" };
}

function everythingIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
}

function filesIn(folder: string): Record<string, string> {
  const files = everythingIn(folder).filter((path) => statSync(path).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(path, "utf8")]));
}

describe("an engine's private files", () => {
  it("give launches at the same time one home, and each its own settings", async () => {
    const stateDir = temporaryFolder();
    const models = ["a", "b", "a", "c", "b"];
    const launches = await Promise.all(models.map((model) => launch(stateDir, model)));
    expect(new Set(launches.map(({ home }) => home)).size).toBe(1);
    expect(launches.map(({ settings }) => readFileSync(settings, "utf8"))).toEqual(models);
    expect(Object.keys(filesIn(stateDir))).toHaveLength(4);
  });

  it("keep what the engine stored", async () => {
    const stateDir = temporaryFolder();
    writeFileSync(join((await launch(stateDir, "a")).home, "session"), "history");
    expect(readFileSync(join((await launch(stateDir, "b")).home, "session"), "utf8")).toBe("history");
  });

  // Windows has no mode bits.
  it.skipIf(process.platform === "win32")("are for their owner alone", async () => {
    const stateDir = temporaryFolder();
    await launch(stateDir, "a");
    expect(everythingIn(stateDir).filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  });

  it("never hold the key", async () => {
    const stateDir = temporaryFolder();
    await expect(launch(stateDir, apiKey)).rejects.toThrow("never written to disk");
    expect(JSON.stringify(filesIn(stateDir))).not.toContain(apiKey);
  });

  it("need a state folder that can be written", async () => {
    await expect(launch(undefined, "a")).rejects.toMatchObject({ code: "invalid-option" });
    const file = join(temporaryFolder(), "file");
    writeFileSync(file, "");
    await expect(launch(file, "a")).rejects.toMatchObject({ code: "state-unwritable" });
  });
});

describe.each(engines.filter(({ takes }) => takes?.apis))("$id with an endpoint", (profile) => {
  it("leaves the files of another launch as they are, and the key out of files and arguments", async () => {
    const stateDir = temporaryFolder();
    const start = (url: string, model: string) =>
      connectOptions(profile, { stateDir, endpoint: { url, model, apiKey } });
    const { args } = await start("http://127.0.0.1:1", "first");
    const before = filesIn(stateDir);
    await start("http://127.0.0.1:2", "second");
    expect(filesIn(stateDir)).toMatchObject(before);
    expect(JSON.stringify([args, filesIn(stateDir)])).not.toContain(apiKey);
  });
});
