import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, inScratch, writeFiles } from "../workspace/files.js";
import { isBundled, type Package, readManifest, readPackages } from "../workspace/packages.js";
import { run, runTool } from "../workspace/tools.js";

const unreleased = "0.0.0";
const first = "0.1.0";

/** Runs `changeset version` on a copy of the workspace's manifests, and finds what it would get wrong. */
export function checkVersions(workspace: string): Promise<string[]> {
  return inScratch(async (copy) => {
    const packages = readPackages(workspace);
    const manifests = [...packages.map(({ folder }) => folder), ...readdirSync(workspace)]
      .map((folder) => `${folder}/package.json`)
      .filter((path) => existsSync(join(workspace, path)) && !path.startsWith("."));
    for (const path of ["package.json", "pnpm-workspace.yaml", ".changeset", ...manifests]) {
      cpSync(join(workspace, path), join(copy, path), { recursive: true });
    }
    // Changesets asks git which commit added each changeset.
    const identity = [
      "-c",
      "user.name=check",
      "-c",
      "user.email=check@localhost",
      "-c",
      "commit.gpgsign=false",
    ];
    await run("git", ["init", "-q"], { cwd: copy });
    await run("git", [...identity, "commit", "-q", "--allow-empty", "-m", "Start"], { cwd: copy });

    const pending = filesUnder(join(copy, ".changeset"), /^(?!README).*\.md$/);
    const summaries = pending.map((file) => [file, summaryOf(join(copy, ".changeset", file))] as const);
    if (pending.length > 0) await runTool("changeset", ["version"], copy);
    const changelogs = readPackages(copy).map(changelogOf).join("\n");
    return [
      ...packages.flatMap((pkg) =>
        pkg.manifest.version === unreleased ? firstReleaseFaults(copy, pkg) : [],
      ),
      ...summaries.flatMap(([file, text]) =>
        changelogs.includes(text) ? [] : `${file} reaches no changelog`,
      ),
      ...(await bundleFaults(copy)),
    ];
  });
}

/** The first line of a changeset's text. */
function summaryOf(path: string): string {
  return /^---[\s\S]*?^---\s*(.*)/m.exec(readFileSync(path, "utf8"))?.[1] ?? "";
}

function changelogOf({ dir }: Pick<Package, "dir">): string {
  return existsSync(join(dir, "CHANGELOG.md")) ? readFileSync(join(dir, "CHANGELOG.md"), "utf8") : "";
}

function firstReleaseFaults(copy: string, { name, folder }: Package): string[] {
  const dir = join(copy, folder);
  const { version } = readManifest(dir);
  if (version !== first) return [`${name} would be released first as ${version}, not ${first}`];
  return changelogOf({ dir }).includes("### Minor Changes") ? [] : [`${name} has no changeset of its own`];
}

/** Changesets ignores dev dependencies, so only the config makes a bundled sibling's fix reach the command. */
async function bundleFaults(copy: string): Promise<string[]> {
  const packages = readPackages(copy);
  const faults: string[] = [];
  for (const { name, dir, manifest } of packages.filter((pkg) => isBundled(pkg.manifest))) {
    const siblings = packages.filter((pkg) => manifest.devDependencies?.[pkg.name]);
    const frontMatter = siblings.map((sibling) => `"${sibling.name}": patch\n`).join("");
    writeFiles(copy, { ".changeset/trial.md": `---\n${frontMatter}---\n\nA trial.\n` });
    await runTool("changeset", ["version"], copy);
    if (readManifest(dir).version === manifest.version)
      faults.push(`${name} is not released with what it bundles`);
  }
  return faults;
}
