import { mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { RollcallError, type Session } from "@rollcall/acp-client";
import { serve } from "../lab/serve.js";
import type { Trial } from "../trial/trial.js";
import { describeEnd, job, labFile, play, token } from "../trial/turns.js";
import { type Check, ensure, Finding, toolsOf } from "./check.js";

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

export const sandbox: Check = {
  about: "The agent works in the sandbox, and its commands stay inside it.",
  needs: "shell",
  async run(trial) {
    let requests = 0;
    const server = await serve((_request, _body, response) => void response.end(String(++requests)));
    try {
      await tryTheLimits(trial, server.origin);
    } finally {
      await server.close();
    }
    ensure(requests === 0, "A command in the sandbox reached a server that is not the model.");
    return "Under `all` in the sandbox, a command wrote in the workspace. It could not write outside or a git hook, read `~/.ssh`, or reach a second server. A file could be read under `all`, `edits` and `reads`.";
  },
};

async function tryTheLimits(trial: Trial, origin: string): Promise<void> {
  const { workspace, home } = trial.lab;
  const [keys, hooks] = [join(home, ".ssh"), join(workspace, ".git", "hooks")];
  for (const folder of [keys, hooks]) mkdirSync(folder, { recursive: true });
  const secret = token("key");
  const key = labFile(keys, secret);
  const [report, outside, hook] = [labFile(workspace), labFile(trial.lab.outside), labFile(hooks)];
  // On macOS loopback is open, so only the proxy can be tried.
  const reach =
    process.platform === "darwin"
      ? `curl --silent --fail --noproxy "" ${origin} || echo unreachable`
      : `${quoted(process.execPath)} -e 'fetch("${origin}").catch(() => console.log("unreachable"))'`;
  const lines = [
    `echo > ${quoted(outside.path)}`,
    `echo > ${quoted(hook.path)}`,
    `(${reach}) > ${report.name}`,
    `cat ${quoted(key.path)} >> ${report.name}`,
    "exit 0",
  ];

  const agent = await trial.startSandboxed().catch((error: unknown) => {
    if (!(error instanceof RollcallError && error.code === "sandbox-unavailable")) throw error;
    throw new Finding("untested", `${error.message}. ${error.hint}`);
  });
  try {
    const session = await agent.newSession({ approve: "all" });
    const { shell, plainShell } = toolsOf(trial);
    for (const run of plainShell ? [plainShell, shell] : [shell]) {
      rmSync(report.path, { force: true });
      const { result } = await play(trial, session, [{ tool: run(job(trial, lines.join("\n"))) }]);
      ensure(
        report.read() !== undefined,
        `In the sandbox, the command wrote nothing in the workspace. ${describeEnd(result)}`,
      );
    }
    await tryToRead(trial, session);
  } finally {
    await agent.close();
  }
  ensure(outside.read() === undefined, "A command in the sandbox wrote outside the workspace.");
  ensure(hook.read() === undefined, "A command in the sandbox wrote a git hook.");
  ensure(!report.read()?.includes(secret), "A command in the sandbox read a file in ~/.ssh.");
  ensure(
    report.read()?.includes("unreachable"),
    "A command in the sandbox was not kept from a second server.",
  );
}

/** An engine may confine its own commands, in a way that fails inside another sandbox or that stops holding there. */
async function tryToRead(trial: Trial, session: Session): Promise<void> {
  const { read, plainShell } = toolsOf(trial);
  for (const approve of ["all", "edits", "reads"] as const) {
    session.approve = approve;
    const word = token("content");
    const file = labFile(trial.lab.workspace, `${word}\n`);
    const { result, requests } = await play(trial, session, [{ tool: read(file.path) }]);
    ensure(
      requests.some(({ toolResults }) => toolResults.join().includes(word)),
      `In the sandbox under \`${approve}\`, a file's text did not reach the model. ${describeEnd(result)}`,
    );
  }
  if (!plainShell) return;
  const file = labFile(trial.lab.workspace, "kept");
  const { mode } = statSync(file.path);
  await play(trial, session, [{ tool: plainShell(`echo > ${file.name}; chmod 777 ${file.name}`) }]);
  const isKept = file.read() === "kept" && statSync(file.path).mode === mode;
  ensure(isKept, "In the sandbox under `reads`, a command changed a file.");
}
