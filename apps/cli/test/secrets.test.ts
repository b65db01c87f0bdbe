import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { argvOf, cliPath, jsonLines, rollcall, scratch } from "./rollcall.js";
import { output, toolCall } from "./steps.js";

/** Says a text letter by letter, and shows it as a tool's output. */
function leaking(text: string): Step[] {
  return [...text.split("").map((say) => ({ say })), toolCall("a", { status: "completed", ...output(text) })];
}

function homeWith(config: object): string {
  return scratch({ "config.jsonc": JSON.stringify(config) });
}

function logIn(home: string): string {
  const file = readdirSync(home, { recursive: true, encoding: "utf8" }).find((name) =>
    name.endsWith("s.jsonl"),
  );
  return readFileSync(join(home, String(file)), "utf8");
}

const saidIn = (stdout: string) =>
  jsonLines(stdout).flatMap(({ type, text }) => (type === "text" ? [text] : []));

it("hides the credentials of the config, the shell and MCP servers in the output, the log and the transcript", async () => {
  const secrets = ["config-0451", "hunter2", "flag-0451", "query-0451"];
  const { command, args } = scriptedAgent({ capabilities: "all", prompt: leaking(secrets.join(" ")) });
  const home = homeWith({ engines: { mine: { command, args, env: { MY_API_KEY: secrets[0] } } } });
  const mcpServers = {
    db: { command: process.execPath, args: ["postgresql://u:pw@h", "--api-key", secrets[2]] },
    web: { type: "http", url: `http://127.0.0.1:9/mcp?token=${secrets[3]}` },
  };
  const cwd = scratch({ "mcp.json": JSON.stringify({ mcpServers }) });
  const flags = ["--session", "s", "--mcp-config", "mcp.json", "--record", "t.jsonl", "--format", "json"];
  const env = { ROLLCALL_HOME: home, DB_PASSWORD: secrets[1] };
  const { stdout, stderr } = await rollcall(["run", "mine", "Go", ...flags], { cwd, env });

  expect(saidIn(stdout).join("")).toBe("*** *** *** ***");
  const transcript = readFileSync(join(cwd, "t.jsonl"), "utf8");
  const recorded = [...transcript.matchAll(/"text":"(.*?)"/g)].map(([, text]) => text).join("");
  expect([stdout, stderr, logIn(home), transcript, recorded].join()).not.toMatch(/0451|hunter2|:pw@/);
});

it("hides a host's own credentials before they leave it", async ({ skip }) => {
  skip(process.platform === "win32", "the stand-in for a remote shell is a POSIX script");
  const { command, args } = scriptedAgent({ prompt: leaking("far-0451 config-0451 f") });
  const remote = scratch({
    "config.jsonc": JSON.stringify({
      engines: { far: { command, args, env: { MY_API_KEY: "config-0451" } } },
    }),
    "bin/rollcall": `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n`,
  });
  const box = [
    "env",
    "-i",
    `PATH=${remote}/bin`,
    `HOME=${remote}`,
    `ROLLCALL_HOME=${remote}`,
    "FAR_TOKEN=far-0451",
  ];
  const env = { ROLLCALL_HOME: homeWith({ hosts: { box } }) };
  const { stdout } = await rollcall(
    ["run", "far", "Go", "--host", "box", "--session", "s", "--format", "json"],
    { env },
  );
  expect(saidIn(stdout).join("")).toBe("*** *** f");
  expect(stdout + logIn(env.ROLLCALL_HOME)).not.toContain("0451");
});

it("leaves settings and ordinary text alone", async () => {
  const agent = scriptedAgent({ models: ["other", "ollama/llama3"] });
  const env = {
    ROLLCALL_HOME: scratch(),
    ROLLCALL_API_KEY: "ollama",
    SORT_KEY: "created_at",
    A_TOKEN: "llama3",
  };
  const prompt = "Sort by created_at with ollama";
  const flags = ["--session", "s", "--model", "ollama/llama3", "--format", "quiet"];
  expect((await rollcall(["run", prompt, ...flags, ...argvOf(agent)], { env })).stdout).toBe(`${prompt}\n`);
  expect(logIn(env.ROLLCALL_HOME)).toContain('"model":"ollama/llama3"');
  expect(logIn(env.ROLLCALL_HOME)).not.toContain("***");
});

it("prints valid JSON when a key is a number", async () => {
  const agent = scriptedAgent({
    prompt: [{ update: { sessionUpdate: "usage_update", used: 123456, size: 492817 } }, { say: "492817" }],
  });
  const env = { ROLLCALL_API_KEY: "12345", PIN_PASSWORD: "492817" };
  const { stdout } = await rollcall(["run", "Go", "--format", "json", ...argvOf(agent)], { env });
  expect(jsonLines(stdout)[0]).toEqual({
    type: "usage",
    usage: { contextUsed: 123456, contextSize: 492817 },
  });
  expect(saidIn(stdout)).toEqual(["***"]);
});
