import { type SpawnRequest, spawnLocal } from "@rollcall/acp-transport";
import { defineEngine } from "@rollcall/engine-profiles";
import { expect, it, onTestFinished, vi } from "vitest";
import { serveBridge } from "../src/index.js";

it("starts a terminal login through `spawn`", async () => {
  vi.stubEnv("ROLLCALL_BRIDGE_LOGIN", '["--login"]');
  onTestFinished(() => void vi.unstubAllEnvs());
  const requests: SpawnRequest[] = [];
  const engine = defineEngine({ id: "boxed", command: "only-in-the-sandbox", args: ["acp"] });
  const logIn = (code: number) =>
    serveBridge(engine, {
      spawn(request) {
        requests.push(request);
        return spawnLocal({ ...request, command: process.execPath, args: ["-e", `process.exit(${code})`] });
      },
    });
  expect(await logIn(0)).toEqual({});
  expect(requests).toMatchObject([
    { command: "only-in-the-sandbox", args: ["acp", "--login"], interactive: true },
  ]);
  expect(requests[0]?.env).not.toHaveProperty("ROLLCALL_BRIDGE_LOGIN");
  await expect(logIn(1)).rejects.toMatchObject({ code: "auth-required" });
});
