import { describe, expect, it } from "vitest";
import { connectOptions, defineEngine, type LaunchContext } from "../src/index.js";

const url = "http://127.0.0.1:1/v1";

const plain = defineEngine({
  id: "plain",
  label: "Plain",
  command: "plain",
  args: ["acp"],
  install: { command: "npm install -g plain", npmPackage: "plain", dirs: ["~/.plain"] },
  capabilities: { unadvertised: [{ capability: "promptImage", from: "1.0.0" }] },
  env: { A: "profile", B: "profile" },
  passEnv: ["PLAIN_KEY"],
  bridges: { files: false, terminal: true },
  timeouts: { initializeMs: 1, idleMs: 2 },
  dialect: { loginCommand: "plain login", settleMs: 1 },
});

const handed: LaunchContext[] = [];
const open = defineEngine({
  ...plain,
  takes: { apiKey: true, apis: ["messages", "responses"], needsModel: true },
  launch(context) {
    handed.push(context);
    return { args: [...context.args, "--flag"], env: { B: "launch" }, dialect: { settleMs: 2 } };
  },
});

describe("connectOptions", () => {
  it("carries the profile over", async () => {
    expect(await connectOptions(plain)).toEqual({
      protectedPaths: expect.arrayContaining([".claude", "opencode.json"]),
      command: "plain",
      args: ["acp"],
      label: "Plain",
      env: { A: "profile", B: "profile" },
      passEnv: ["PLAIN_KEY"],
      secrets: [],
      install: { npmPackage: "plain", dirs: ["~/.plain"], hint: "Install it: npm install -g plain" },
      timeouts: { initializeMs: 1, idleMs: 2 },
      files: false,
      dialect: { loginCommand: "plain login", settleMs: 1, unadvertised: plain.capabilities.unadvertised },
    });
  });

  it("lays the caller's choices over it", async () => {
    const options = await connectOptions(plain, {
      bin: "/opt/plain",
      args: ["serve"],
      env: { A: undefined },
      passEnv: ["MINE"],
      files: true,
      timeouts: { initializeMs: undefined, idleMs: 0 },
    });
    expect(options).toMatchObject({
      command: "/opt/plain",
      args: ["serve"],
      env: { A: undefined, B: "profile" },
      passEnv: ["PLAIN_KEY", "MINE"],
      install: undefined,
      files: true,
      timeouts: { initializeMs: 1, idleMs: 0 },
    });
  });

  it("hands an endpoint to the launch hook, whose settings come last", async () => {
    const options = await connectOptions(open, {
      args: ["serve"],
      env: { B: "caller" },
      apiKey: "general",
      endpoint: { url, model: "m", apiKey: "specific-key-1234" },
    });
    expect(handed.at(-1)).toMatchObject({
      apiKey: "specific-key-1234",
      endpoint: { url, model: "m", api: "messages" },
      env: { A: "profile", B: "caller" },
    });
    expect(options).toMatchObject({
      args: ["serve", "--flag"],
      env: { B: "launch" },
      secrets: ["specific-key-1234"],
      dialect: { loginCommand: "plain login", settleMs: 2 },
    });
  });

  it("keeps the user's own credentials from an endpoint", async () => {
    expect((await connectOptions(open, { endpoint: { url, model: "m" } })).passEnv).toEqual([]);
  });

  it("takes an empty key for none", async () => {
    expect((await connectOptions(plain, { apiKey: "" })).secrets).toEqual([]);
  });

  it.each([
    [plain, { apiKey: "key" }, "unsupported", "Plain cannot be handed an API key"],
    [plain, { endpoint: { url } }, "unsupported", "Plain cannot be handed an endpoint"],
    [
      open,
      { endpoint: { url, model: "m", api: "generate-content" } },
      "unsupported",
      "It speaks: messages, responses",
    ],
    [open, { endpoint: { url } }, "invalid-option", "needs the name of a model"],
    [open, { endpoint: { url: "localhost:80", model: "m" } }, "invalid-option", "starts with http://"],
    [open, { endpoint: { url: "", model: "m" } }, "invalid-option", "starts with http://"],
    [open, { endpoint: { url: "http://u:p@localhost", model: "m" } }, "invalid-option", "password"],
  ] as const)("refuses what the engine cannot take (%#)", async (profile, options, code, message) => {
    await expect(connectOptions(profile, options)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
  });
});
