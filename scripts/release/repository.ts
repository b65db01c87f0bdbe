import { readFileSync } from "node:fs";
import { join } from "node:path";
import { manualPage } from "../checks/docs/package-readmes.js";
import { writeFiles } from "../workspace/files.js";
import { readPackages } from "../workspace/packages.js";

/**
 * Gives each package its `repository`, which provenance must match, and makes the pages that its README names into
 * links to this commit.
 */
export function pointAtRepository(workspace: string, url: string, commit: string): void {
  for (const { dir, folder, manifest } of readPackages(workspace)) {
    const repository = { type: "git", url: `git+${url}.git`, directory: folder };
    const readme = readFileSync(join(dir, "README.md"), "utf8").replaceAll(
      /(?<!\[)`([^`\s]+)`/g,
      (code, path: string) => (manualPage.test(path) ? `[${code}](${url}/blob/${commit}/${path})` : code),
    );
    writeFiles(dir, {
      "README.md": readme,
      "package.json": `${JSON.stringify({ ...manifest, repository }, null, 2)}\n`,
    });
  }
}
