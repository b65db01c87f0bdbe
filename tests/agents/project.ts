import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import type { TestContext } from "vitest";
import { cliPath } from "./harness.js";

/** An agent that runs a shell line: the one that it was started with, or else each prompt. */
const shellAgent = `
const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1 } });
  else if (method === "session/new") send({ id, result: { sessionId: "one" } });
  else if (method === "session/prompt") {
    require("node:child_process").spawnSync("/bin/sh", ["-c", process.argv[2] ?? params.prompt[0].text]);
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done" } };
    send({ method: "session/update", params: { sessionId: "one", update } });
    send({ id, result: { stopReason: "end_turn" } });
  } else if (id !== undefined) send({ id, error: { code: -32601, message: "Unknown method" } });
});
`;

export interface Ran {
  exitCode: number | undefined;
  stdout: string;
  /** Stdout and stderr together. */
  all: string;
}

export interface Project {
  root: string;
  /** A folder beside the work tree, which shell lines know as `$OUT`. */
  outside: string;
  /** Runs a shell line in the work tree, where `rollcall` is the built command. */
  shell(this: void, line: string): Promise<Ran>;
  /** The same, but it must succeed, and only its stdout is given. */
  sh(this: void, line: string): Promise<string>;
  read(this: void, path: string): string;
}

/**
 * A repository in which `committed` ran before the first commit, and `afterwards` after it. The engine `sh` runs its
 * prompts in a shell, and each of `engines` always runs its own line.
 */
export async function projectFor(
  test: Pick<TestContext, "onTestFinished">,
  {
    committed = "echo old > a.txt",
    afterwards = ":",
    engines = {},
  }: { committed?: string; afterwards?: string; engines?: Record<string, string> } = {},
): Promise<Project> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "rollcall-project-")));
  test.onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const [root, outside, home] = ["project", "outside", "home"].map((name) => join(top, name)) as [
    string,
    string,
    string,
  ];
  for (const folder of [root, outside, join(home, "bin")]) mkdirSync(folder, { recursive: true });
  const agent = join(outside, "agent.cjs");
  const entries = Object.entries({ sh: undefined, ...engines }).map(([id, line]) => [
    id,
    { command: process.execPath, args: [agent, ...(line === undefined ? [] : [line])] },
  ]);
  writeFileSync(agent, shellAgent);
  writeFileSync(join(home, "config.json"), JSON.stringify({ engines: Object.fromEntries(entries) }));
  writeFileSync(
    join(home, ".gitconfig"),
    "[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\n",
  );
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${cliPath}' "$@" --config '${home}/config.json'\n`;
  writeFileSync(join(home, "bin", "rollcall"), launcher, { mode: 0o755 });
  const env = {
    PATH: `${home}/bin:${process.env.PATH}`,
    HOME: home,
    ROLLCALL_HOME: join(home, "state"),
    OUT: outside,
  };

  async function shell(line: string): Promise<Ran> {
    const options = { cwd: root, env, extendEnv: false, input: "", all: true, reject: false } as const;
    const { exitCode, stdout, all } = await execa("/bin/sh", ["-c", line], options);
    return { exitCode, stdout, all };
  }
  async function sh(line: string): Promise<string> {
    const { exitCode, stdout, all } = await shell(`set -e\n${line}`);
    if (exitCode !== 0) throw new Error(`${line}\nended with ${exitCode}:\n${all}`);
    return stdout;
  }
  await sh(`git init -q\n${committed}\ngit add --all\ngit commit -qm First\n${afterwards}`);
  return { root, outside, shell, sh, read: (path) => readFileSync(join(root, path), "latin1") };
}
