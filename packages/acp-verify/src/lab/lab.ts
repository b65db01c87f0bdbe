import { mkdir, readdir, readFile, readlink, rm, writeFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import type { Endpoint, EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { Recipe } from "@rollcall/engine-profiles/recipes";
import { lookUp } from "@rollcall/helpers";
import { execa } from "execa";
import { type ScriptedModel, startModel } from "../model/scripted-model.js";
import { confine, type Folders, labEnvironment, makeFolders } from "./environment.js";

interface LabOptions {
  profile: EngineProfile;
  recipe?: Recipe;
  /** Set for the agent. `{url}` in a value stands for the scripted model's origin. */
  env?: Readonly<Record<string, string>>;
  /** What `{cache}` in a value stands for: where an agent may unpack itself. Default: a folder of the lab. */
  cache?: string;
}

/** One engine, cut off from the user's settings and pointed at a scripted model. */
export interface Lab extends Folders {
  model: ScriptedModel;
  /** With `options`, what `connectOptions` takes. */
  profile: EngineProfile;
  options: EngineOptions;
  /** The agent's whole environment, less what its profile adds. */
  env: Readonly<Record<string, string>>;
  /** Whether anything tells the agent where the scripted model is. */
  pointed: boolean;
  processes(): Promise<LabProcess[] | undefined>;
  close(): Promise<void>;
}

export async function openLab({ profile, recipe, env = {}, cache }: LabOptions): Promise<Lab> {
  const folders = await makeFolders();
  const model = await startModel(recipe?.models.filter((name) => name !== undefined) ?? ["scripted"]);
  const variables = { ...recipe?.env, ...env };
  // Forward slashes need no escaping inside JSON, and Windows takes them.
  const [home = "", unpacked = ""] = [folders.home, cache ?? folders.temp].map((path) =>
    path.replaceAll(sep, "/"),
  );
  const places = { url: model.origin, model: recipe?.models[0] ?? "scripted", home, cache: unpacked };
  const explicit = Object.fromEntries(
    Object.entries(variables).map(([name, text]) => [name, fillIn(text, places)]),
  );
  await writeFiles(folders.home, recipe?.files, places);
  const whole = { ...labEnvironment(process.env, folders), ...explicit };
  // Some agents ask less inside a git work tree, which is where people run them. Without git nobody has one.
  await execa("git", ["init", "--quiet", folders.workspace], { env: whole, extendEnv: false, reject: false });
  const endpoint = recipe && profile.takes?.apis ? endpointFor(recipe, model.origin) : undefined;
  return {
    ...folders,
    model,
    env: whole,
    pointed:
      endpoint !== undefined ||
      [variables, recipe?.files ?? {}].flatMap(Object.values).some((value) => value.includes("{url}")),
    profile: confine(withRecipe(profile, recipe), whole),
    options: { cwd: folders.workspace, stateDir: folders.state, env: explicit, endpoint },
    processes: () => listProcesses(folders.root),
    async close() {
      await model.close();
      await rm(folders.root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

function endpointFor({ api, basePath, models }: Recipe, origin: string): Endpoint {
  return { url: origin + basePath, apiKey: "scripted-model-key", model: models[0], api };
}

function withRecipe(profile: EngineProfile, recipe: Recipe | undefined): EngineProfile {
  const limits = [...(profile.limits ?? []), ...(recipe?.limits ?? [])];
  // What is on record as broken is tried all the same, since a new version may have mended it.
  const dialect = { ...profile.dialect, broken: undefined };
  return { ...profile, bridges: { ...profile.bridges, ...recipe?.bridges }, limits, dialect };
}

/** Replaces each `{NAME}` that `values` has. A value is never searched for placeholders in turn. */
export function fillIn(text: string, values: Readonly<Record<string, string>>): string {
  return text.replaceAll(/\{(\w+)\}/g, (whole, name: string) => lookUp(values, name) ?? whole);
}

/** Writes a recipe's files under a folder, with their placeholders filled in. */
export async function writeFiles(
  folder: string,
  files: Readonly<Record<string, string>> = {},
  values: Readonly<Record<string, string>> = {},
): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), fillIn(text, values));
  }
}

interface LabProcess {
  pid: number;
  command: string;
}

/**
 * The living processes that came from the lab in `root`, known by their environment or their folder,
 * since an orphan has lost its parent. Only Linux can tell.
 */
async function listProcesses(root: string): Promise<LabProcess[] | undefined> {
  if (process.platform !== "linux") return undefined;
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  const found = await Promise.all(pids.map((pid) => describe(pid, root)));
  return found.filter((entry) => entry !== undefined);
}

async function describe(pid: number, root: string): Promise<LabProcess | undefined> {
  try {
    const inFolder = `${await readlink(`/proc/${pid}/cwd`)}/`.startsWith(`${root}/`);
    if (!inFolder && !(await readFile(`/proc/${pid}/environ`, "utf8")).includes(`ROLLCALL_LAB=${root}\0`)) {
      return undefined;
    }
    return { pid, command: (await readFile(`/proc/${pid}/cmdline`, "utf8")).replaceAll("\0", " ").trim() };
  } catch {
    // It has just ended, or is another user's.
    return undefined;
  }
}
