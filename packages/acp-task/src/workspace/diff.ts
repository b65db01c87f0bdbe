import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { FileChange } from "../types.js";
import { type Difference, type Entry, hasBytes, isFile, isLink, isUnstored } from "./entry.js";
import { type GitOptions, git, gitBytes, splitEntries } from "./git.js";
import { ancestorsOf, fromRawPath, onDisk, parentOf, type RawPath, toRawPath } from "./paths.js";
import { entryIn, type Recording, type Tree } from "./recorder.js";
import { isAttributesFile, type View, viewOf } from "./view.js";

/** How two recordings differ. */
export interface Comparison {
  tree: Tree;
  before: Recording;
  differences: readonly Difference[];
}

/** A file on one side of a patch. */
type PatchFile = Entry & { path: RawPath };

const statuses: Readonly<Record<string, FileChange["status"]>> = { A: "added", D: "deleted", R: "renamed" };

export async function listChanges(comparison: Comparison): Promise<FileChange[]> {
  const output = await diffTrees(comparison, ["-z", "--raw", "--numstat"]);
  const changes = readChanges(output.toString("latin1"));
  const listed = new Set(changes.flatMap(({ path, oldPath }) => [path, oldPath]));
  // Git sees no change in line ends that it converts, or in most permissions.
  for (const { path, before, after } of comparison.differences) {
    if (after?.isClosed && !before?.isClosed) {
      const status = before ? "modified" : "added";
      changes.push({ path: `${fromRawPath(path)}/`, status, added: 0, removed: 0, tooLarge: true });
    }
    if (!(hasBytes(before) || hasBytes(after)) || listed.has(fromRawPath(path))) continue;
    const status = !hasBytes(before) ? "added" : hasBytes(after) ? "modified" : "deleted";
    const tooLarge = isUnstored(before) || isUnstored(after);
    changes.push({ path: fromRawPath(path), status, added: 0, removed: 0, ...(tooLarge && { tooLarge }) });
  }
  return changes.sort((a, b) => (toRawPath(a.path) < toRawPath(b.path) ? -1 : 1));
}

/** Resolves with a patch for `git apply`, unless it goes to the file descriptor `output`. */
export function makePatch(comparison: Comparison, output?: number): Promise<Buffer> {
  return diffTrees(comparison, ["--patch", "--binary"], { output });
}

async function diffTrees(comparison: Comparison, flags: string[], options?: GitOptions): Promise<Buffer> {
  const { views, objects } = comparison.tree;
  const [top] = views as [View];
  const stored = comparison.differences.filter(
    ({ before, after }) => !isUnstored(before) && !isUnstored(after),
  );
  const sides = (["before", "after"] as const).map((side) =>
    stored.flatMap(({ path, [side]: entry }) => (entry && hasBytes(entry) ? { ...entry, path } : [])),
  );
  if (sides.every((files) => files.length === 0)) return Buffer.alloc(0);
  await objects.gather(sides.flat());
  const scratch = mkdtempSync(join(top.state.gitFolder, "diff-"));
  try {
    for (const view of views) {
      const own = sides.map((files) =>
        files.filter((file) => isFile(file) && viewOf(views, file.path) === view),
      );
      await convert(comparison, view, own, { scratch, forPatch: flags.includes("--patch") });
    }
    const trees = sides.map((files) =>
      objects.addTree(
        files.map((file) => ({
          path: file.path,
          id: file.id as string,
          gitMode: gitModeOf(viewOf(views, file.path), file),
        })),
      ),
    );
    // With no index and no work tree, no attribute of the agent's can pass its text off as binary.
    return await gitBytes(
      await top.withIndex(scratch, []),
      ["diff-tree", "-r", "-M", ...flags, ...trees],
      options,
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function gitModeOf({ state, indexed }: View, file: PatchFile): string {
  if (isLink(file)) return "120000";
  const indexedMode = indexed.get(file.path)?.mode;
  if (indexedMode === "120000" && !state.hasLinks) return indexedMode;
  const isExecutable = state.hasModes ? (file.mode & 0o100) !== 0 : indexedMode === "100755";
  return isExecutable ? "100755" : "100644";
}

/**
 * `git apply` converts a file before it compares it with a patch, so the patch needs the converted text. This gives
 * the files the ids of that text. Only git's built-in conversions run, never a filter.
 */
async function convert(
  { tree, before }: Comparison,
  view: View,
  sides: readonly PatchFile[][],
  { scratch, forPatch }: { scratch: string; forPatch: boolean },
): Promise<void> {
  const { objects } = tree;
  const { prefix, convertsAll, filters } = view.state;
  const paths = [...new Set(sides.flat().map(({ path }) => path))];
  const folders = new Set(paths.flatMap((path) => ["", ...ancestorsOf(path).map((folder) => `${folder}/`)]));
  const rules = [...folders].flatMap((folder) => {
    const path = `${folder}.gitattributes`;
    const entry = entryIn(tree, before, path);
    return path.startsWith(prefix) && isFile(entry) && entry?.id
      ? `100644 ${entry.id}\t${path.slice(prefix.length)}`
      : [];
  });
  if (paths.length === 0 || (rules.length === 0 && !convertsAll)) return;

  const attributes = await view.attributesOf(paths, await view.withIndex(scratch, rules));
  for (const [side, files] of sides.entries()) {
    const workTree = mkdtempSync(join(scratch, "side-"));
    const written = new Map<RawPath, PatchFile>();
    for await (const [file, bytes] of objects.read(view.without(), files)) {
      const { filter, ident, "working-tree-encoding": encoding } = attributes.get(file.path) ?? {};
      if (filter === "lfs" && filters.includes(filter)) {
        // The old side is the pointer that git compares. The new side is the content, which the patch must not lose.
        if (side === 0 && forPatch) file.id = objects.add(lfsPointerTo(bytes));
      } else if (bytes.includes("\r\n") || (ident ?? encoding) !== undefined) {
        const inner = file.path.slice(prefix.length);
        mkdirSync(onDisk(workTree, parentOf(inner)), { recursive: true });
        writeFileSync(onDisk(workTree, inner), bytes);
        written.set(inner, file);
      }
    }
    if (written.size === 0) continue;
    // Git leaves the line ends alone if its index has the file with CRLF.
    const indexed = [...written].flatMap(([inner, { path }]) => {
      const id = view.indexed.get(path)?.id;
      return id && !isAttributesFile(path) ? `100644 ${id}\t${inner}` : [];
    });
    const context = await view.withIndex(scratch, [...rules, ...indexed], workTree);
    await git(context, ["update-index", "--add", "--replace", "-z", "--stdin"], {
      lines: [...written.keys()],
    });
    for (const line of splitEntries(await git(context, ["ls-files", "-z", "--stage"]))) {
      const file = written.get(line.slice(line.indexOf("\t") + 1));
      if (file) file.id = line.split(" ")[1] as string;
    }
  }
}

function lfsPointerTo(bytes: Buffer): Buffer {
  const version = "version https://git-lfs.github.com/spec/v1\n";
  if (bytes.length === 0 || bytes.toString("latin1", 0, version.length) === version) return bytes;
  return Buffer.from(
    `${version}oid sha256:${createHash("sha256").update(bytes).digest("hex")}\nsize ${bytes.length}\n`,
  );
}

/** First comes each file's status and path, and then each file's line counts, in the same order. */
function readChanges(output: string): FileChange[] {
  const entries = splitEntries(output).values();
  const nextPath = () => fromRawPath(entries.next().value ?? "");
  const changes: FileChange[] = [];
  let counted = 0;
  for (const entry of entries) {
    if (entry.startsWith(":")) {
      const status = statuses[entry.split(" ")[4]?.[0] ?? ""] ?? "modified";
      const renamed = status === "renamed" && { oldPath: nextPath() };
      changes.push({ path: nextPath(), status, added: 0, removed: 0, ...renamed });
      continue;
    }
    const change = changes[counted++] as FileChange;
    const [added, removed] = entry.split("\t");
    Object.assign(
      change,
      added === "-" ? { binary: true } : { added: Number(added), removed: Number(removed) },
    );
    if (change.status !== "renamed") continue;
    // The counts of a rename are followed by its two paths again.
    entries.next();
    entries.next();
  }
  return changes;
}
