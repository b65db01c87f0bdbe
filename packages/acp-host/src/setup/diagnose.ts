import { execFile } from "node:child_process";
import { createReadStream } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import type { Choice, ConnectOptions } from "@rollcall/acp-client";
import { type Inspection, inspectAgent } from "@rollcall/acp-probe";
import { checkSandbox } from "@rollcall/acp-sandbox";
import { childEnvironment, createMask } from "@rollcall/acp-transport";
import {
  connectOptions,
  type EngineLimit,
  type EngineOptions,
  type EngineProfile,
} from "@rollcall/engine-profiles";
import { measuredVersion } from "@rollcall/engine-profiles/internal";
import { type ResolvedExecutable, ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { createTemporaryFolder, secretsOfSettings } from "@rollcall/helpers";
import { asRollcallError } from "../boundary.js";

/** All that can be learned about an engine without a prompt. What is unknown is absent. */
export interface Diagnosis {
  engine: string;
  label: string;
  status: "ready" | "login-needed" | "not-installed" | "failed" | (string & {});
  /** Why it is not ready. */
  problem?: { code: string; message: string; hint?: string };
  command: string;
  args: readonly string[];
  /** The file that the command resolved to. */
  path?: string;
  /** Where we looked for what is missing. */
  searched?: readonly string[];
  /** The Node that it got, for an engine that needs a recent one. */
  node?: { path: string; version: string; needs: string };
  version?: string;
  /** The version that its profile was measured with. */
  measuredVersion?: string;
  protocolVersion?: number;
  /** `ok` means that a session opened. Some engines only find out at the first prompt. */
  login: "ok" | "needed" | "unknown" | (string & {});
  loginCommand?: string;
  /** The names of the variables that look like credentials, and that it does not get. */
  withheld: readonly string[];
  model?: string;
  models: readonly Choice[];
  mode?: string;
  modes: readonly Choice[];
  effort?: string;
  efforts: readonly Choice[];
  limits: readonly EngineLimit[];
  /** Whether a sandbox can start on the engine's machine. If not, why, and what to install. */
  sandbox?: { available: boolean; message?: string; hint?: string };
}

/**
 * Starts the engine and opens a session, but never prompts. Without a `cwd` that is in an empty folder, since
 * an agent runs what a project's own settings name. It rejects only for options that the engine cannot take.
 */
export async function diagnose(profile: EngineProfile, options: EngineOptions = {}): Promise<Diagnosis> {
  if (options.cwd !== undefined) return examine(profile, await connectOptions(profile, options));
  const folder = createTemporaryFolder("rollcall-doctor-");
  return diagnose(profile, { ...options, cwd: folder.path }).finally(folder.remove);
}

async function examine(profile: EngineProfile, options: ConnectOptions): Promise<Diagnosis> {
  const { env, withheld, secrets } = childEnvironment(options);
  const mask = createMask([
    ...secrets,
    ...(options.secrets ?? []),
    ...secretsOfSettings({ args: options.args }),
  ]);
  const [installation, inspection, sandbox] = await Promise.all([
    // Behind a custom seam or a URL, the command is not on this disk.
    options.spawn || "transport" in options ? undefined : findInstallation(profile, options, env),
    inspectAgent(options),
    examineSandbox(),
  ]);
  const { version, ...session } = sessionFacts(inspection);
  return {
    engine: profile.id,
    label: profile.label,
    ...verdict(profile, inspection, installation?.node),
    command: options.command,
    args: (options.args ?? []).map(mask),
    ...installation,
    version: version ?? installation?.version,
    measuredVersion: measuredVersion(profile),
    ...session,
    loginCommand: options.dialect?.loginCommand,
    withheld,
    limits: profile.limits ?? [],
    sandbox,
  };
}

async function findInstallation(
  { install }: EngineProfile,
  { command, args, cwd, install: locations }: ConnectOptions,
  env: Readonly<Record<string, string>>,
): Promise<Pick<Diagnosis, "path" | "searched" | "node" | "version">> {
  try {
    const executable = resolveExecutable({ command, args, cwd, env, ...locations });
    return {
      path: executable.path,
      node: install?.minNode ? await findNode(executable, install.minNode) : undefined,
      version: install?.npmPackage && (await packageVersion(executable.path, install.npmPackage)),
    };
  } catch (error) {
    if (error instanceof ResolveError) return { searched: error.searched };
    throw error;
  }
}

function sessionFacts(inspection: Inspection) {
  if (!inspection.reachable) return { login: "unknown", models: [], modes: [], efforts: [] };
  const { agent, protocolVersion, login, model, models, mode, modes, effort, efforts } = inspection;
  return { version: agent?.version, protocolVersion, login, model, models, mode, modes, effort, efforts };
}

const brokenAddon = /Could not locate the bindings file|NODE_MODULE_VERSION|better_sqlite3\.node/;

/** Whether the engine is ready, and if not, the deepest cause that we know. */
function verdict(
  { label, install }: EngineProfile,
  inspection: Inspection,
  node: Diagnosis["node"],
): Pick<Diagnosis, "status" | "problem"> {
  const said = (inspection.reachable ? inspection.error?.message : inspection.reason) ?? "";
  if (install && !(node && isTooOld(node)) && brokenAddon.test(said)) {
    const message = `${label} has a native module that is missing, or was built for another version of Node.`;
    const hint = `Install it again, so that its install scripts run: ${install.command}`;
    return { status: "failed", problem: { code: "broken-install", message, hint } };
  }
  if (inspection.reachable) {
    const { login, error } = inspection;
    if (login !== "needed") return { status: error ? "failed" : "ready", problem: error };
    const message = `${label} opens a session, but has no login or key to answer with.`;
    return { status: "login-needed", problem: error ?? { code: "auth-required", message } };
  }
  if (node && isTooOld(node)) {
    const message = `${label} needs Node ${node.needs} or later, and got Node ${node.version} (${node.path})`;
    const hint = `Put Node ${node.needs} or later first on PATH, or on the PATH in the engine's "env" in the config.`;
    return { status: "failed", problem: { code: "node-too-old", message, hint } };
  }
  const { code, reason: message, hint } = inspection;
  return { status: code === "not-installed" ? code : "failed", problem: { code, message, hint } };
}

type NodeUse = NonNullable<Diagnosis["node"]>;

/** The Node that runs this executable. There is none for a native program, or where it cannot be asked. */
async function findNode(executable: ResolvedExecutable, needs: string): Promise<NodeUse | undefined> {
  try {
    const command = await nodeCommand(executable);
    if (!command) return undefined;
    const { path, env } = resolveExecutable({ command, env: executable.env });
    const { stdout } = await promisify(execFile)(path, ["--version"], { env, timeout: 10_000 });
    return { path, version: stdout.trim().replace(/^v/, ""), needs };
  } catch {
    return undefined;
  }
}

function isTooOld({ version, needs }: NodeUse): boolean {
  return version.localeCompare(needs, "en", { numeric: true }) < 0;
}

async function nodeCommand({ command }: ResolvedExecutable): Promise<string | undefined> {
  if (/^node(\.exe)?$/i.test(basename(command))) return command;
  const head = await text(createReadStream(command, { end: 8191 }));
  if (!head.startsWith("#!")) return undefined;
  // A #! line names Node by its path or through `env`, and pnpm's shell shims end in `exec node`.
  return (
    /^#!.*?(\/\S*\/node|\bnode)(?=\s)/.exec(head)?.[1] ?? (/\bexec node /.test(head) ? "node" : undefined)
  );
}

/** The version of the npm package that holds this file, for an engine that cannot tell its own. */
async function packageVersion(file: string, npmPackage: string): Promise<string | undefined> {
  try {
    const path = await realpath(file);
    const folder = join(sep, "node_modules", npmPackage, sep);
    if (!path.includes(folder)) return undefined;
    const manifest = join(path.slice(0, path.lastIndexOf(folder)), folder, "package.json");
    const { version }: { version?: unknown } = JSON.parse(await readFile(manifest, "utf8"));
    return typeof version === "string" ? version : undefined;
  } catch {
    return undefined;
  }
}

let running: Promise<Diagnosis["sandbox"]> | undefined;

/** Engines that are examined together share one trial. */
function examineSandbox(): Promise<Diagnosis["sandbox"]> {
  running ??= checkSandbox()
    .then(
      () => ({ available: true }),
      (error: unknown) => {
        const { message, hint } = asRollcallError(error, "sandbox-unavailable");
        return { available: false, message, hint };
      },
    )
    .finally(() => {
      running = undefined;
    });
  return running;
}
