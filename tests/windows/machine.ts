import { equal } from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";

export const awkward = [
  "a b",
  "a&b",
  "%PATH%",
  'q"r|s',
  "dir\\",
  "my dir\\",
  "",
  "^caret",
  "!OS!",
  "(é字)",
  "a,b;c=d",
];

/** A new folder with these files in it. Its path has a space. */
export function scratch(files: Record<string, string> = {}): string {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), "my files-")));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const nodeFolder = dirname(process.execPath);
const [agentProgram = ""] = scriptedAgent().args;

/** A global prefix, where npm itself has installed `agent` (the scripted one) and `print-args`. */
export const prefix = scratch();

/** Batch files as people write them, with `@echo off` and without. */
export const tools = scratch({
  "plain-agent.cmd": `set WRAPPED=yes\r\nnode "${agentProgram}" %*\r\n`,
  "plain-args.cmd": `@echo off\r\nset WRAPPED=yes\r\nnode "%~dp0args.js" %*\r\n`,
  "forward-args.bat": "plain-args %*\r\n",
  "args.js": "console.log(JSON.stringify(process.argv.slice(2)));\n",
});

// Spelled as Windows spells it.
const Path = [prefix, tools, nodeFolder, process.env.PATH].join(";");
delete process.env.PATH;
process.env.Path = Path;

const agentPackage = scratch({
  "package.json": JSON.stringify({
    name: "agent",
    version: "1.0.0",
    type: "module",
    bin: { agent: "agent.js", "print-args": "args.js" },
  }),
  "agent.js": `#!/usr/bin/env node\n${readFileSync(agentProgram, "utf8")}`,
  "args.js": `#!/usr/bin/env node\n${readFileSync(join(tools, "args.js"), "utf8")}`,
});
const npm = join(nodeFolder, "node_modules/npm/bin/npm-cli.js");
const flags = ["--global", "--prefix", prefix, "--install-links", "--offline", "--no-audit"];
const install = spawnSync(process.execPath, [npm, "install", agentPackage, ...flags], { encoding: "utf8" });
equal(install.status, 0, install.stderr);
