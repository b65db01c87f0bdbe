import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { filesUnder, writeFiles } from "../../workspace/files.js";
import { entryPoints, isBundled, type Package, readPackages } from "../../workspace/packages.js";
import { commandSurface } from "./command-surface.js";
import { surfacesOf } from "./surface.js";

/** Finds the committed reports that differ from what is built. */
export function checkReports(workspace: string): string[] {
  const reports = currentReports(workspace);
  const committed = filesUnder(join(workspace, "api"), /\.md$/).map((file) => `api/${file}`);
  const read = (path: string) => existsSync(path) && readFileSync(path, "utf8").replaceAll("\r\n", "\n");
  return [...new Set([...Object.keys(reports), ...committed])]
    .filter((file) => read(join(workspace, file)) !== reports[file])
    .map((file) => `${file} is stale. Run \`pnpm api\`, and review the difference.`);
}

export function writeReports(workspace: string): void {
  const reports = currentReports(workspace);
  rmSync(join(workspace, "api"), { recursive: true, force: true });
  writeFiles(workspace, reports);
}

function currentReports(workspace: string): Record<string, string> {
  return Object.fromEntries(
    readPackages(workspace).map((pkg) => [`api/${basename(pkg.dir)}.md`, reportOf(pkg)]),
  );
}

function reportOf({ name, dir, manifest }: Package): string {
  const section = (title: string, language: string, code: string) =>
    `## \`${title}\`\n\n\`\`\`${language}\n${code}\n\`\`\``;
  // What the packages share under `/internal` is no promise, so it has no report.
  const entries = entryPoints(manifest).filter(({ specifier }) => !specifier.endsWith("/internal"));
  const surfaces = surfacesOf(entries.map(({ types }) => join(dir, types)));
  const sections = isBundled(manifest)
    ? [section("rollcall", "text", commandSurface())]
    : entries.map(({ specifier }, index) => section(specifier, "ts", surfaces[index] ?? ""));
  const data = Object.entries(manifest.exports ?? {}).flatMap(([path, target]) =>
    typeof target === "string" ? `It also exports the file \`${name}${path.slice(1)}\`.` : [],
  );
  return `${[`# ${name}`, "The public API. `pnpm api` writes this file.", ...data, ...sections].join("\n\n")}\n`;
}
