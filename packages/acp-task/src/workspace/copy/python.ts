// Which Python environments go with a copy.
import { existsSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import type { Variables } from "../git.js";
import { ancestorsOf, lookAt, pathInside, type RawPath, realPath, toRawPath } from "../paths.js";
import type { Repository } from "../repository.js";
import { findEditableInstall, findPythons, isPythonEnvironment } from "./environment.js";
import { Copier, type CopyJob } from "./files.js";

/** A check often uses these without activating them, as `uv run` does. One made on Windows cannot be moved. */
export function findProjectPythons(root: string, subfolder: string): RawPath[] {
  return ["", ...ancestorsOf(subfolder), subfolder]
    .flatMap((folder) => [posix.join(folder, ".venv"), posix.join(folder, "venv")])
    .filter((path) => lookAt(join(root, path))?.isDirectory())
    .filter((path) => ["pyvenv.cfg", "bin"].every((name) => existsSync(join(root, path, name))))
    .map((path) => toRawPath(path));
}

/**
 * An active Python environment goes with the copy if it is in the work tree, or imports from there. An installation
 * that is no virtual environment cannot be copied.
 */
export async function planPython(
  job: CopyJob & { source: Repository; root: string },
  env: Variables,
): Promise<{ inside: RawPath[]; sharedInstall?: string }> {
  const inside: RawPath[] = [];
  let sharedInstall: string | undefined;
  // A linked work tree is often used with the main one's environment, which imports the main one's code.
  const imports = job.relocation.clone();
  if (basename(job.source.commonFolder) === ".git") imports.add(dirname(job.source.commonFolder), job.root);
  for (const [index, given] of findPythons(env).entries()) {
    const prefix = realPath(given);
    // It may be in the work tree, or have a link there.
    for (const place of isPythonEnvironment(prefix)
      ? [prefix, join(realPath(dirname(given)), basename(given))]
      : []) {
      const path = pathInside(job.source.root, place);
      if (path) inside.push(toRawPath(path));
    }
    const install =
      job.relocation.path(prefix) === undefined ? findEditableInstall(prefix, imports) : undefined;
    if (install === undefined) continue;
    if (!existsSync(join(prefix, "pyvenv.cfg")) || job.relocation.holdsOriginal(prefix)) {
      sharedInstall ??= install;
      continue;
    }
    // There it is in no snapshot, and a sandbox that can see the copy can see it too.
    const target = join(job.root, ".git", `python-${index}`);
    for (const relocation of [job.relocation, imports]) {
      relocation.add(prefix, target);
      relocation.path(given);
    }
    const copier = new Copier(prefix, target, { ...job, relocation: imports });
    await copier.copyAll("");
    await copier.finish();
  }
  return { inside, sharedInstall };
}
