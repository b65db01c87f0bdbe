import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { demoAgent } from "../src/index.js";
import { choosing, start } from "./client.js";

async function openDemo(files: Record<string, string>, choice: string) {
  const cwd = mkdtempSync(join(tmpdir(), "demo-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const client = start(demoAgent(), choosing(choice));
  await client.open(cwd);
  const set = (configId: string, value: string) =>
    client.request("session/set_config_option", { sessionId: "session-1", configId, value });
  const asked = () => client.frames.filter(({ method }) => method === "session/request_permission").length;
  return { client, cwd, set, asked };
}

it("thinks, reads the README, asks once for always, and writes nothing", async () => {
  const { client, cwd, set, asked } = await openDemo({ "README.md": "# Acme\n" }, "always");
  await set("model", "instant");
  await client.prompt("One");
  await client.prompt("Two");
  expect(client.updates().map(({ sessionUpdate }) => sessionUpdate)).toContain("agent_thought_chunk");
  expect(client.said()).toMatch(/a script[^]*# Acme[^]*allowed/);
  expect(asked()).toBe(1);
  expect(readdirSync(cwd)).toEqual(["README.md"]);
  expect(readFileSync(join(cwd, "README.md"), "utf8")).toBe("# Acme\n");
});

it("reads no other file, proposes nothing when read-only, and has a command", async () => {
  const { client, set, asked } = await openDemo({ ".env": "hush", "passwords.txt": "hush" }, "allow");
  await set("model", "instant");
  await set("mode", "read-only");
  await client.prompt("One");
  await client.prompt("/about");
  expect(JSON.stringify(client.frames)).not.toContain("hush");
  expect(asked()).toBe(0);
  expect(client.said()).toContain("Mode: read-only. Earlier turns: 1.");
});

it("honours a cancel", async () => {
  const { client } = await openDemo({}, "allow");
  const turn = client.prompt("One");
  client.cancel();
  expect((await turn).result).toEqual({ stopReason: "cancelled" });
});
