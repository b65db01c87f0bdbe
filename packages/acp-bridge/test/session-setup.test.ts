import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { opencode } from "@rollcall/engine-profiles";
import { expect, it } from "vitest";
import { bridged, sessionId } from "./support/editor.js";
import { scratch } from "./support/scratch.js";

function workspaceWith(settings: object): string {
  const cwd = scratch();
  writeFileSync(join(cwd, "opencode.json"), JSON.stringify(settings));
  return cwd;
}

it("checks the settings of the editor's workspace, and the model of each prompt", async () => {
  const { editor, scripted } = bridged(
    { models: ["opencode/free", "opencode/paid"], prompt: [{ say: "Hello" }] },
    { profile: opencode, options: { apiKey: "the-handed-key-1234", env: { XDG_CONFIG_HOME: scratch() } } },
  );
  await editor.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const open = (settings: object) =>
    editor.request("session/new", { cwd: workspaceWith(settings), mcpServers: [] });

  const redirected = await open({ provider: { opencode: { options: { baseURL: "http://127.0.0.1:1" } } } });
  expect(redirected.error).toMatchObject({ message: expect.stringContaining("sets baseURL") });
  expect(scripted.received("session/new")).toEqual([]);

  await open({ model: "deepseek/chat" });
  expect((await editor.prompt()).error).toMatchObject({ message: expect.stringContaining("not available") });
  expect(scripted.received("session/prompt")).toEqual([]);
  await editor.request("session/set_config_option", { sessionId, configId: "model", value: "opencode/paid" });
  expect(await editor.prompt()).toMatchObject({ result: { stopReason: "end_turn" } });
});
