// Turns rows into tasks: checks each, lays it over the defaults, and multiplies it by the engines and the repeats.
import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { RollcallError } from "@rollcall/acp-client";
import { gitFoldersOf, workTreesAround } from "@rollcall/acp-client/internal";
import { checkOptions } from "@rollcall/acp-host/spec/internal";
import { fieldsOf, isCredentialVariable, isFields, omit, pick, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import {
  checkTaskOptions,
  invalidOption,
  nameIn,
  type TaskOptions,
  type TaskSpec,
  taskSpecSchema,
} from "../spec.js";
import { newTaskId } from "../store/folder.js";
import { realPath } from "../workspace/paths.js";
import type { SourceRow } from "./rows.js";
import type { BatchRow, PlannedTask } from "./types.js";

export interface PlanOptions extends Pick<TaskOptions, "optionNames"> {
  defaults: Partial<TaskSpec>;
  /** `undefined` stands for the default engine. */
  engines: readonly TaskSpec["engine"][];
  repeat: number;
  /** What to call an engine that is not named by its id. */
  nameOf(this: void, engine: TaskSpec["engine"]): string;
}

const mostTasks = 100_000;
const name = z.string().check(z.minLength(1));
const rowSchema = z.partial(
  z.strictObject({ ...taskSpecSchema.shape, id: z.union([name, z.number()]), repo: name }),
);
const meant = { check: "until", schema: "output", setup: "setupCommand", name: "id", url: "repo" };
/** Each task has a copy and a conversation of its own on the machine that runs it, and nobody answers its requests. */
const notInBatches = ["host", "session", "resume", "warm", "warmForMs", "detach", "holdRequests"] as const;
/** As defaults, these can change between two runs of a batch, and its finished tasks stay finished. */
const bounds = ["retries", "attempts", "limits", "timeoutMs", "timeouts", "checkTimeoutMs", "prices"];

/** Puts the row's place before the message. */
export function atRow(where: string, error: unknown): unknown {
  if (!(error instanceof RollcallError)) return error;
  return new RollcallError(error.code, `${where}: ${error.message}`, error);
}

export function planTasks(rows: readonly SourceRow[], options: PlanOptions): PlannedTask[] {
  const { engines, repeat } = options;
  if (rows.length === 0) throw invalidOption("A batch needs at least one task.");
  const count = rows.reduce((sum, { row }) => sum + (row.engine ? 1 : engines.length) * repeat, 0);
  if (count > mostTasks)
    throw invalidOption(`A batch can have ${mostTasks} tasks, and this one has ${count}.`);
  const folderNames = groupBy(rows, (each) => each.name);
  const placeOfId = new Map<string, string>();
  const twins = new Map<string, number>();

  const tasks = rows.flatMap((source, index) => {
    const { row, where } = source;
    try {
      checkOptions(row, { schema: rowSchema, others: [], meant });
      // Folders that have the same name are told apart by their paths.
      const isUnique = source.name === undefined || folderNames.get(source.name)?.length === 1;
      const id = String(row.id ?? (isUnique ? source.name : join(where, ".")) ?? `#${index + 1}`);
      const other = placeOfId.get(id);
      if (other !== undefined) throw invalidOption(`the id ${JSON.stringify(id)} is also that of ${other}`);
      placeOfId.set(id, where);
      return (row.engine ? [row.engine] : engines).flatMap((engine) => {
        const { label, ...planned } = planRow(source, engine, options);
        const content = hash([row.id, label, planned.repo, identityOf(planned.spec), pick(row, bounds)]);
        // Rows without an id are known by what they say, so a new line above them changes nothing.
        const twin = twins.get(content) ?? 0;
        twins.set(content, twin + 1);
        return Array.from({ length: repeat }, (_, done) => ({
          id: newTaskId(),
          row: id,
          engine: label,
          repeat: done + 1,
          fingerprint: hash([content, twin, done]),
          where,
          ...planned,
        }));
      });
    } catch (error) {
      throw atRow(where, error);
    }
  });
  const [, again] = findClash(tasks, (task) => [task.row, task.engine, task.repeat].join("\0"));
  if (again) throw invalidOption(`${again.engine} is given twice.`, `Use ${nameIn(options, "repeat")}.`);
  const [, writer] = findClash(tasks, ({ spec }) => spec.patchFile);
  if (writer)
    throw invalidOption(
      `${writer.where}: more than one task would write its patch to ${writer.spec.patchFile}`,
    );
  separateBranches(tasks);
  return tasks;
}

function planRow({ row, base }: SourceRow, named: TaskSpec["engine"], options: PlanOptions) {
  const { defaults, optionNames } = options;
  const [, id, ownModel] = (typeof named === "string" && /^([\w.-]{2,}):(?!\/\/)(.+)$/.exec(named)) || [];
  if (ownModel && row.model)
    throw invalidOption(`it has a \`model\`, and so has the engine ${id}:${ownModel}`);
  const engine = id ?? named;
  const model = ownModel ?? row.model;
  const { repo, ...place } = locate(row, base, defaults);
  const paths = {
    patchFile: row.patchFile && resolve(base, row.patchFile),
    mcpConfig: row.mcpConfig && resolve(base, row.mcpConfig),
  };
  const merged = overDefaults({ ...omit(row, ["id", "repo"]), ...paths, model }, defaults);
  const engineName = options.nameOf(engine);
  const spec = withoutUndefined({
    prompt: "",
    retries: 2,
    worktree: true,
    ...merged,
    ...place,
    engine: engine ?? engineName,
  });
  const stray = notInBatches.find((field) => spec[field]);
  if (stray) throw invalidOption(`a task of a batch cannot have ${nameIn(options, stray)}`);
  if (!spec.worktree || spec.keep === false)
    throw invalidOption("a task of a batch works in a copy, and is kept");
  if (spec.prompt.trim() === "")
    throw invalidOption("the task has no prompt", `Give the row one, or give ${nameIn(options, "prompt")}.`);
  checkTaskOptions({ ...spec, optionNames });
  return { label: model ? `${engineName}:${model}` : engineName, ...(repo && { repo }), spec };
}

function locate({ cwd, repo, ref }: BatchRow, base: string, defaults: Partial<TaskSpec>): BatchRow {
  if (repo === undefined)
    return { cwd: cwd === undefined ? resolve(defaults.cwd ?? ".") : resolve(base, cwd) };
  if (cwd !== undefined) throw invalidOption("a row has `cwd` or `repo`, and not both");
  // As for git, a colon before the first slash makes it a URL.
  const isUrl = /^[^/\\]{2,}:/.test(repo);
  const from = isUrl ? { repo, cwd: undefined } : { cwd: resolve(base, repo) };
  return { ...from, ref: ref ?? defaults.ref ?? "HEAD" };
}

/** The row's values win, but rules add up, and the defaults' sandbox is the most that a row can get. */
function overDefaults(given: Partial<TaskSpec>, defaults: Partial<TaskSpec>): Partial<TaskSpec> {
  const row = withoutUndefined(given);
  const spec: Record<string, unknown> = { ...defaults, ...row };
  for (const field of ["allow", "deny", "protect", "mayChange", "protectedPaths", "copy", "secrets"] as const)
    if (row[field] && defaults[field]) spec[field] = [...defaults[field], ...row[field]];
  for (const field of ["env", "config", "limits", "timeouts", "prices"] as const)
    if (row[field] && defaults[field]) spec[field] = { ...defaults[field], ...withoutUndefined(row[field]) };
  if (row.approve && typeof defaults.approve === "object" && defaults.approve.deny)
    spec.deny = [...defaults.approve.deny, ...((spec.deny as string[] | undefined) ?? [])];
  // A key goes only to the endpoint that it was given for.
  if (row.endpoint && !isDeepStrictEqual(row.endpoint, defaults.endpoint)) spec.apiKey = row.apiKey;
  if (!defaults.sandbox) return spec;

  const beyond = (asked: unknown, allowed: unknown) =>
    Array.isArray(asked)
      ? asked.some((item) => !(Array.isArray(allowed) && allowed.includes(item)))
      : Boolean(asked) && asked !== allowed;
  const allowances = fieldsOf(defaults.sandbox);
  const [wider] =
    Object.entries(fieldsOf(row.sandbox)).find(([key, asked]) => beyond(asked, allowances[key])) ?? [];
  if (row.sandbox === false) throw invalidOption("a row cannot turn off the batch's sandbox");
  const hasMoreFolders = beyond(row.additionalDirectories, defaults.additionalDirectories);
  if (!wider && !hasMoreFolders) return { ...spec, sandbox: defaults.sandbox };
  const field = wider ? `sandbox.${wider}` : "additionalDirectories";
  const hint = "Allow that for the whole batch.";
  throw invalidOption(`a row cannot widen the batch's sandbox, as its \`${field}\` would`, hint);
}

/** What makes a task the same one. A new key does not make it another. */
function identityOf({ endpoint, env = {}, ...spec }: TaskSpec): unknown {
  return {
    ...omit(spec, [...bounds, "apiKey", "secrets"]),
    endpoint: isFields(endpoint) ? omit(endpoint, ["apiKey"]) : endpoint,
    env: Object.fromEntries(Object.entries(env).filter(([variable]) => !isCredentialVariable(variable))),
  };
}

/** The order of an object's keys does not count. */
export function hash(value: unknown): string {
  const sorted = (_key: string, each: unknown) =>
    isFields(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("hex").slice(0, 24);
}

export function slug(text: string): string {
  return text.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "");
}

/** Tasks that would make the same branch in one repository each get a name of their own. */
function separateBranches(tasks: readonly PlannedTask[]): void {
  const branchOf = ({ repo, spec }: PlannedTask) =>
    spec.branch && `${repo ?? repositoryOf(spec.cwd ?? ".")}\0${spec.branch}`;
  for (const group of groupBy(tasks, branchOf).values()) {
    const parts = (["row", "engine", "repeat"] as const).filter((part) =>
      group.some((task) => task[part] !== group[0]?.[part]),
    );
    for (const task of group) {
      const suffixes = parts.map((part) => slug(String(task[part])) || task.fingerprint.slice(0, 6));
      task.spec = { ...task.spec, branch: [task.spec.branch, ...suffixes].join("-") };
    }
  }
  const [first, second] = findClash(tasks, branchOf);
  if (second)
    throw invalidOption(`${second.where}: the branch ${second.spec.branch} is also that of ${first?.where}`);
}

/** The first tasks that have the same key, or none. */
function findClash(tasks: readonly PlannedTask[], keyOf: (task: PlannedTask) => string | undefined) {
  return [...groupBy(tasks, keyOf).values()].find((group) => group.length > 1) ?? [];
}

/** The linked work trees of a repository share its branches. */
function repositoryOf(folder: string): string {
  const [top] = workTreesAround(realPath(folder));
  return realPath(top === undefined ? folder : gitFoldersOf(top)[1]);
}

/** It leaves out an item that has no key. */
export function groupBy<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string | undefined,
): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return groups;
}
