// Runs the sandbox runtime for one sandbox. The runtime keeps one configuration for a whole process, and
// something must outlive a caller that is killed in order to clean up. Both call for a process of its own.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-manager.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { messageOf } from "@rollcall/helpers";
import type { FromSupervisor, Plan, ProtectedPath, ToSupervisor } from "../messages.js";
import { createPlaceholders, lockPlaceholders, removePlaceholders } from "../placeholders.js";
import { runtimeConfig } from "./runtime-config.js";

const [folder = ""] = process.argv.slice(2);
let plan: Plan;
let placeholders: ProtectedPath[] = [];
let unlock = () => {};
let sandbox: { child: ChildProcess; exited: Promise<unknown> } | undefined;
let starting: Promise<unknown> | undefined;
let stopping: Promise<void> | undefined;

const send = (message: FromSupervisor) =>
  new Promise((resolve) => process.send?.(message, undefined, undefined, resolve));

async function start(command: string[]): Promise<void> {
  await SandboxManager.initialize(runtimeConfig(plan));
  // The runtime's own handlers would remove its mount points while the sandbox still runs.
  for (const signal of ["SIGINT", "SIGTERM"]) process.removeAllListeners(signal).on(signal, stop);
  SandboxManager.getSandboxViolationStore().subscribe((violations) => {
    const [, host, port] = /^deny network-outbound (\S+):(\d+) /.exec(violations.at(-1)?.line ?? "") ?? [];
    if (host) void send({ type: "blocked", host, port: Number(port) });
  });

  if (process.platform === "linux") {
    unlock = await lockPlaceholders();
    placeholders = createPlaceholders(plan.protected, plan.writable);
    plan.hidden.push(...placeholders.filter(({ notAFolder }) => notAFolder).map(({ path }) => path));
    SandboxManager.updateConfig(runtimeConfig(plan));
  }
  const line = await SandboxManager.wrapWithSandbox(`exec ${quote(command)}`);
  // What is inside can read this environment, so it holds nothing of the user's.
  // Without SHLVL, a bash whose stdin is a socket takes itself for a remote shell, and runs ~/.bashrc.
  const env = { PATH: process.env.PATH, SHLVL: "2" };
  const child = spawn("/bin/sh", ["-c", `exec ${line}`], { env, stdio: "inherit", detached: true });
  sandbox = { child, exited: once(child, "exit").then(stop, stop) };
  await send({ type: "started", pid: child.pid, placeholders });
}

function stop(): void {
  stopping ??= cleanUp().finally(() => process.exit(0));
}

async function cleanUp(): Promise<void> {
  await starting;
  unlock();
  if (sandbox?.child.pid !== undefined) {
    try {
      process.kill(-sandbox.child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
    await sandbox.exited;
  }
  await removePlaceholders(placeholders, folder);
  await SandboxManager.reset();
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

process.on("message", (message: ToSupervisor) => {
  if (message.type === "start") {
    plan = message.plan;
    starting = start(message.command).catch((error: unknown) =>
      send({ type: "failed", message: messageOf(error) }).then(stop),
    );
  } else if (message.type === "allow") {
    plan.hosts.push(...message.hosts);
    SandboxManager.updateConfig(runtimeConfig(plan));
    void send({ type: "allowed" });
  } else if (message.type === "mounted") unlock();
  else stop();
});
for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, stop);
if (!process.connected) stop();
