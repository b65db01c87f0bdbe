// What a plan lets the agent do with a path.
import { realPath } from "@rollcall/acp-client/internal";
import type { Plan, Protection } from "./messages.js";

export function isAtOrUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

export function isInAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isAtOrUnder(path, folder));
}

/** The nearest hidden path around this one, unless a nearer folder is opened again. */
export function hiddenBy(
  { hidden, visible, writable }: Pick<Plan, "hidden" | "visible" | "writable">,
  path: string,
): string | undefined {
  const opened = [...visible, ...writable].filter((open) => isAtOrUnder(path, open));
  return hidden
    .filter((folder) => isAtOrUnder(path, folder) && !opened.some((open) => isAtOrUnder(open, folder)))
    .sort((a, b) => b.length - a.length)[0];
}

/** Packages bring their authors' settings with them, and no tool looks for settings in there. */
export const dependencyFolders: readonly string[] = ["node_modules", "site-packages"];

/** The protected path that this one is, or lies in. */
export function protectedBy(
  { listed, searched, skipped, names }: Pick<Protection, "listed" | "searched" | "skipped" | "names">,
  path: string,
): string | undefined {
  const root = searched.find((folder) => isAtOrUnder(path, folder));
  const pattern = new RegExp(names, "i");
  let relative = "";
  for (const name of root === undefined ? [] : path.slice(root.length).split("/").slice(1)) {
    relative += `/${name}`;
    if (skipped.includes(root + relative) || dependencyFolders.includes(name)) break;
    if (pattern.test(relative)) return root + relative;
  }
  return listed.find((entry) => isAtOrUnder(path, entry));
}

export function isWritable(plan: Plan, path: string): boolean {
  return isInAny(path, plan.writable) && !hiddenBy(plan, path) && !protectedBy(plan.protection, path);
}

/** Throws if the sandbox would refuse this, and names the flag that allows it. */
export function checkAccess(plan: Plan, given: string, access: "read" | "write"): void {
  const path = realPath(given);
  if (access === "read" ? !hiddenBy(plan, path) : isWritable(plan, path)) return;
  throw new Error(`The sandbox does not let the agent ${access} ${given}. --allow-${access} would allow it.`);
}
