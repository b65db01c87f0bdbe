import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readManifest } from "../workspace/packages.js";

export const noticesFile = "THIRD-PARTY-NOTICES.txt";

/** The part of esbuild's metafile that says which sources ended up in which output. */
export interface Metafile {
  outputs: Record<string, { inputs: Record<string, unknown> }>;
}

const libraryFolder = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const siblingBuild = /^(?!.*node_modules\/).*\/dist(?=\/)/;
const separator = `\n\n${"=".repeat(80)}\n`;

/** The licence of each library in a bundle that was built in `dir`. Throws if one has none. */
export function noticesFor({ outputs }: Metafile, dir: string): string {
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const foldersOf = (pattern: RegExp) =>
    [...new Set(inputs.flatMap((input) => pattern.exec(input) ?? []))].map((folder) => resolve(dir, folder));
  const notices = new Set([
    ...foldersOf(libraryFolder).map(noticeOf),
    ...foldersOf(siblingBuild).flatMap(noticesIn),
  ]);
  const heading = "This program is bundled with the libraries below, each under its own licence.";
  return `${[heading, ...[...notices].sort()].join(separator)}\n`;
}

/** A package of ours can have libraries bundled in it already, as the client has its shell parser. */
function noticesIn(build: string): string[] {
  const file = join(build, noticesFile);
  return existsSync(file) ? readFileSync(file, "utf8").trimEnd().split(separator).slice(1) : [];
}

function noticeOf(library: string): string {
  const { name, version, license = "see below" } = readManifest(library);
  const files = readdirSync(library).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.sort().map((file) => readFileSync(join(library, file), "utf8").trim());
  if (texts.length === 0) texts.push(...licenceInReadme(library));
  if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file in ${library}`);
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** Some libraries have the whole text there, and no file for it. */
function licenceInReadme(library: string): string[] {
  const file = join(library, "README.md");
  const sections = existsSync(file) ? readFileSync(file, "utf8").split(/^#+ .*$/m) : [];
  return sections.filter((text) => text.includes("Permission is hereby granted")).map((text) => text.trim());
}
