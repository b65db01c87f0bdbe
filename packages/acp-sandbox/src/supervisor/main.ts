// Runs the sandbox runtime for one sandbox, and guards its protected paths. The runtime keeps one configuration for a
// whole process, and something must outlive a caller that is killed. Both call for a process of its own.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-manager.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { fieldsOf, messageOf } from "@rollcall/helpers";
import type { FirstSearch, FromSupervisor, Plan, ToSupervisor } from "../messages.js";
import { Guard } from "./guard.js";
import { kill, killMarked, waitForNamespace } from "./processes.js";
import { runtimeConfig } from "./runtime-config.js";

const [folder = ""] = process.argv.slice(2);
const onLinux = process.platform === "linux";
let plan: Plan;
let existing: string[] = [];
let guard: Guard | undefined;
let sandbox: { child: ChildProcess; exited: Promise<unknown> } | undefined;
/** The first process of the sandbox's namespace, on Linux. */
let firstPid: number | undefined;
/** The caller's requests are answered in order. */
let work: Promise<unknown> = Promise.resolve();
let isRecovering = false;
let stopping: Promise<void> | undefined;
let lastSent: Promise<unknown> | undefined;

function send(message: FromSupervisor): Promise<unknown> {
  lastSent = new Promise((resolve) => process.send?.(message, undefined, undefined, resolve));
  return lastSent;
}

async function start(command: string[], search: FirstSearch): Promise<void> {
  guard = new Guard(plan, { send, stop });
  const original = guard.open(search);
  existing = Object.keys(original);
  await SandboxManager.initialize(runtimeConfig(plan, existing));
  // The runtime's own handlers would end its proxy, and leave the sandbox running.
  for (const signal of ["SIGINT", "SIGTERM"]) process.removeAllListeners(signal).on(signal, stop);
  SandboxManager.getSandboxViolationStore().subscribe((violations) => {
    const [, host, port] = /^deny network-outbound (\S+):(\d+) /.exec(violations.at(-1)?.line ?? "") ?? [];
    if (host) void send({ type: "blocked", host, port: Number(port) });
  });
  const wrapped = await SandboxManager.wrapWithSandbox(`exec ${quote(command)}`);
  if (stopping) return;

  // What is inside can read this environment, so it holds nothing of the user's.
  // Without SHLVL, a bash whose stdin is a socket takes itself for a remote shell, and runs ~/.bashrc.
  const child = spawn("/bin/sh", ["-c", `exec ${onLinux ? withOurArguments(wrapped) : wrapped}`], {
    env: { PATH: process.env.PATH, SHLVL: "2" },
    stdio: ["inherit", "inherit", "inherit", onLinux ? "pipe" : "ignore"],
    detached: true,
  });
  sandbox = { child, exited: once(child, "exit").then(stop, stop) };
  guard.prepareSweeps(search);
  const info = onLinux ? await json(child.stdio[3] as Readable).catch(() => undefined) : undefined;
  firstPid = Number(fieldsOf(info)["child-pid"]) || undefined;
  await send({ type: "started", pid: child.pid, original, firstPid });
}

/** The runtime has no setting for these, so they go into its line for bubblewrap, right after its own mounts. */
function withOurArguments(line: string): string {
  const at = line.lastIndexOf(" --dev /dev --unshare-pid ");
  if (at < 0) throw new Error("the runtime's command line has an unknown form");
  // Without its filter for sockets, only this flag keeps a command from undoing the mounts in a namespace of its own.
  if (plan.allowSockets && !line.includes(" --disable-userns ", at)) {
    throw new Error("--allow-sockets needs bubblewrap 0.8 or later, installed without setuid");
  }
  return `${line.slice(0, at)} ${quote([...plan.mounts, "--info-fd", "3"])}${line.slice(at)}`;
}

function killSandbox(): void {
  const child = sandbox?.child;
  if (child?.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  if (firstPid !== undefined) kill(firstPid);
  kill(-child.pid);
}

function stop(): void {
  if (stopping) return;
  killSandbox();
  stopping = cleanUp().finally(() => process.exit(0));
}

async function cleanUp(): Promise<void> {
  await work;
  killSandbox();
  await sandbox?.exited;
  if (firstPid !== undefined) await waitForNamespace(firstPid);
  if (!onLinux) killMarked(folder);
  const reset = SandboxManager.reset().catch(() => {});
  // If no agent has run, whatever is there is the user's.
  if (sandbox || isRecovering) await guard?.close();
  await Promise.all([lastSent, reset]);
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Some tools leave read-only folders, as Go does in its cache.
    spawnSync("chmod", ["-R", "u+rwx", folder]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function handle(message: ToSupervisor): Promise<void> {
  if (message.type === "start") {
    plan = message.plan;
    return start(message.command, message.search);
  }
  if (message.type === "allow") {
    plan.hosts.push(...message.hosts);
    SandboxManager.updateConfig(runtimeConfig(plan, existing));
  } else if (message.type === "verify") guard?.verify();
  else await guard?.sweep();
  // If it has stopped the sandbox, the caller must first hear why.
  if (!stopping) await send({ type: "done" });
}

process.on("message", (message: ToSupervisor) => {
  if ("path" in message) process.env.PATH = message.path;
  if (message.type === "recover") {
    guard = new Guard(message.plan, { send, stop });
    guard.recover(message.original);
    [firstPid, isRecovering] = [message.firstPid, true];
  }
  if (message.type === "stop" || message.type === "recover") return stop();
  if (stopping) return;
  work = work
    .then(() => handle(message))
    .catch((error: unknown) => send({ type: "failed", message: messageOf(error) }).then(stop));
});
for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, stop);
if (!process.connected) stop();
