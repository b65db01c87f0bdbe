import { expect, test } from "vitest";
import { checkVersions } from "../checks/versions.js";
import { packageFiles, workspaceWith } from "./workspace.js";

const changeset = (name: string, bump: string) => `---\n"@rollcall/${name}": ${bump}\n---\n\nAdd ${name}.\n`;

function faultsOf(changes: Record<string, string | object>) {
  return checkVersions(
    workspaceWith({
      "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
      ...packageFiles("library", {}),
      ...packageFiles("cli", { bin: { a: "a.js" }, devDependencies: { "@rollcall/library": "workspace:^" } }),
      ".changeset/config.json": { fixed: [["@rollcall/*"]] },
      ".changeset/library.md": changeset("library", "minor"),
      ".changeset/cli.md": changeset("cli", "minor"),
      ...changes,
    }),
  );
}

test("accepts a first release of 0.1.0", async () => {
  expect(await faultsOf({})).toEqual([]);
});

test("refuses another first version", async () => {
  expect(await faultsOf({ ".changeset/cli.md": changeset("cli", "major") })).toContain(
    "@rollcall/cli would be released first as 1.0.0, not 0.1.0",
  );
});

test("finds a changeset whose front matter a formatter turned into a heading", async () => {
  const mangled = '---\n\n## "@rollcall/cli": minor\n\nAdd cli.\n';
  await expect(faultsOf({ ".changeset/cli.md": mangled })).rejects.toThrow(/could not parse changeset/);
});

test("finds a package with nothing in its first changelog", async () => {
  expect(await faultsOf({ ".changeset/cli.md": "---\n---\n\nLost.\n" })).toEqual([
    "@rollcall/cli has no changeset of its own",
    "cli.md reaches no changelog",
  ]);
});

test("finds that a bundled sibling's fix would not release the command", async () => {
  expect(await faultsOf({ ".changeset/config.json": {} })).toEqual([
    "@rollcall/cli is not released with what it bundles",
  ]);
});
