// Holds a task to what its worker allows.
import type { Approve } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { union } from "@rollcall/acp-host/spec/internal";
import type { TaskSpec } from "@rollcall/acp-task";
import { fieldsOf, listAt, numberAt, RollcallError, withoutUndefined } from "@rollcall/helpers";
import type { SentSpec } from "../work.js";

/** The fields of a task that a worker can set. */
export const workerFields = [
  "approve",
  "allow",
  "deny",
  "sandbox",
  "limits",
  "timeoutMs",
  "checkTimeoutMs",
  "timeouts",
  "model",
  "mode",
  "effort",
  "endpoint",
  "apiKey",
  "env",
  "passEnv",
  "secrets",
  "mcpServers",
  "mcpConfig",
  "prices",
] as const;

export type WorkerSpec = Pick<TaskSpec, (typeof workerFields)[number]>;

const levels = ["none", "reads", "edits", "all"];

const allowedBy = (approve: Approve) => (typeof approve === "string" ? [approve] : (approve.allow ?? []));
const deniedBy = (approve: Approve | undefined) => (typeof approve === "object" ? approve.deny : undefined);

function refuse(what: string): RollcallError {
  return new RollcallError("not-allowed", `The worker does not allow ${what}`, {
    kind: "usage",
    hint: "Ask for less, or start the workers with it.",
  });
}

/** A task that asks for more rights than the worker has is refused. Deny rules add up, and the lower limit wins. */
export function withinBounds(asked: SentSpec, worker: WorkerSpec, { defaults }: Setup): TaskSpec {
  const most = worker.approve ?? defaults.approve ?? (worker.allow ? "edits" : "all");
  const granted = ["none", ...allowedBy(most), ...(worker.allow ?? [])];
  const level = Math.max(...granted.map((rule) => levels.indexOf(rule)));
  const isGranted = (rule: string) =>
    granted.includes("all") || granted.includes(rule) || levels.slice(0, level).includes(rule);
  // As on one machine, a task that names no policy may edit its copy.
  const approve = asked.approve ?? (isGranted("edits") ? "edits" : most);
  const beyond = [...allowedBy(approve), ...(asked.allow ?? [])].find((rule) => !isGranted(rule));
  if (beyond !== undefined) throw refuse(`a task to approve "${beyond}"`);
  const ownDeny = union(worker.deny, deniedBy(worker.approve), deniedBy(defaults.approve));
  // In some modes an engine does not ask, so no rule would be applied.
  if (asked.mode !== undefined && asked.mode !== worker.mode && (ownDeny || !isGranted("all")))
    throw refuse("a task to choose a mode, since it has a policy of its own");

  return withoutUndefined({
    ...worker,
    ...withoutUndefined(asked),
    approve,
    allow: asked.allow,
    deny: union(ownDeny, asked.deny),
    sandbox: sandboxFor(asked.sandbox, worker.sandbox ?? true, defaults.sandbox),
    limits: forEach(lower, asked.limits, worker.limits),
    timeouts: forEach(shorter, asked.timeouts, worker.timeouts),
    timeoutMs: shorter(asked.timeoutMs, worker.timeoutMs),
    checkTimeoutMs: shorter(asked.checkTimeoutMs, worker.checkTimeoutMs),
  });
}

type Sandbox = TaskSpec["sandbox"];

function sandboxFor(asked: Sandbox, own: Sandbox, configured: Sandbox): Sandbox {
  if (own === false) return asked ?? false;
  if (asked === false) throw refuse("a task to turn off the sandbox");
  const { readOnly, ...allowances } = fieldsOf(asked);
  for (const [name, value] of Object.entries(allowances)) {
    const has = (item: unknown) =>
      [own, configured].some((each) => fieldsOf(each)[name] === item || listAt(each, name).includes(item));
    const beyond: unknown = [value].flat().find((item) => item && !has(item));
    if (beyond) throw refuse(`a task's sandbox to have ${name}: ${JSON.stringify(beyond)}`);
  }
  return readOnly ? { ...fieldsOf(own), readOnly: true } : own;
}

/** Zero turns a timeout off, so it is the longest. */
function shorter(asked: number | undefined, own: number | undefined): number | undefined {
  return asked && own ? Math.min(asked, own) : own || (asked ?? own);
}

const lower = (asked = Number.POSITIVE_INFINITY, own = Number.POSITIVE_INFINITY) => Math.min(asked, own);

function forEach<Bounds extends object>(
  choose: typeof shorter,
  asked: Bounds | undefined,
  own: Bounds | undefined,
) {
  if (!asked || !own) return asked ?? own;
  const names = Object.keys({ ...withoutUndefined(asked), ...withoutUndefined(own) });
  return Object.fromEntries(
    names.map((name) => [name, choose(numberAt(asked, name), numberAt(own, name))]),
  ) as Bounds;
}
